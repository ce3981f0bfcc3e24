"""What every keep needs besides. Each guard returns its objection, or None.

A guard that looked at one noisy number would refuse most harmless changes. These follow up a
doubt with further runs, and object only to what chance would show once in a hundred gates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rsi.stats.duel import Duel
from rsi.stats.evidence import least_noise
from rsi.stats.plan import Plan, S
from rsi.stats.pool import PRIOR_DF, Floats, Readings, Spread, places
from rsi.stats.rule import COLLAPSE_RUNS, FALSE_VETO, FIRST_LOOK, OLDER_PAIRS, Rule, per_task, total
from rsi.stats.verdict import Stage

DOUBTFUL_TASK = -1.2
DOUBTFUL_OLDER = -0.5
"""The t below which more runs are made."""

GLIMPSE = 0.5
"""One lucky run can hide a collapse, so a task's only run is repeated if it lost this many sds."""


class Objection(NamedTuple):
    reason: str
    stage: Stage = "guards"


def older_reserve(n_older: int) -> int:
    """The runs without which the older set cannot be checked at all."""
    return 2 * total(OLDER_PAIRS // 2, n_older) if n_older else 0


def over_ceiling(duel: Duel[S], rule: Rule) -> Objection | None:
    if rule.max_usd_per_task is None:
        return None
    paid = np.array([run.outcome.usd for run in duel.ours])
    usd = Spread.of_values(len(duel.tasks), places(duel.tasks, duel.ours), paid).means.mean()
    if usd <= rule.max_usd_per_task + least_noise(paid):
        return None
    return Objection(f"${usd:.3g} a task is over the ceiling of ${rule.max_usd_per_task:.3g}")


def collapse(duel: Duel[S]) -> Plan[S, Objection | None]:
    """A loss on one task beyond chance, its run sd, and the mean gain where there is one."""
    while True:
        ours = Spread.of(duel.tasks, duel.ours)
        losses, ts = _losses(ours, duel.spread)
        doubtful = (ts < DOUBTFUL_TASK) & (ours.counts < COLLAPSE_RUNS)
        glimpsed = (ours.counts == 1) & (losses > GLIMPSE * np.sqrt(duel.spread.variances))
        if glimpsed.sum() > duel.account.left // 2 or not duel.spread.run_sd:
            glimpsed[:] = False
        tasks = [duel.tasks[i] for i in np.flatnonzero(doubtful | glimpsed)]
        if not tasks or not (yield from duel.pair(tasks)):
            break
    # Bonferroni's correction, since any of the tasks might have been the unlucky one.
    bars = stdtrit(ours.counts + duel.spread.counts + PRIOR_DF - 2, FALSE_VETO / len(duel.tasks))
    if (ts < bars).any():
        worst = int(np.argmin(ts - bars))
        return Objection(f"one hidden task collapsed by {losses[worst]:.3g} (t {ts[worst]:.1f})")
    if (ours.counts[doubtful] < FIRST_LOOK).any():
        return Objection("the budget ran out with one hidden task in doubt", "budget")
    return None


def older_loss(duel: Duel[S], older: Sequence[str]) -> Plan[S, Objection | None]:
    """Pair the two solvers on fresh instances of the older set. `older_reserve` must be left."""
    if not older:
        return None
    side = Duel(duel.candidate, Readings(duel.rival, older, sizes=duel.sizes), duel.account)
    batch = side.tasks * per_task(OLDER_PAIRS // 2, len(older))
    yield from side.interleave(batch)
    if side.evidence(plain=True).t < DOUBTFUL_OLDER:
        yield from side.interleave(batch)
    evidence = side.evidence(plain=True)
    if evidence.t > stdtrit(evidence.df, FALSE_VETO):
        return None
    return Objection(f"the older set lost {-evidence.gain:.3g} a task (t {evidence.t:.1f})")


def _losses(ours: Spread, theirs: Spread) -> tuple[Floats, Floats]:
    """Each task's loss and its t; the t is zero where the loss is too small to be a collapse."""
    losses = theirs.means - ours.means
    floor = least_noise(ours.means, theirs.means)
    gain = -losses[losses < -floor].mean() if losses.min() < -floor else 0
    variances = np.maximum(theirs.variances, floor**2)
    errors = np.sqrt(
        np.maximum(ours.variances, variances) / ours.counts + variances / theirs.counts
    )
    return losses, np.where(losses > np.maximum(np.sqrt(variances), gain), -losses / errors, 0)
