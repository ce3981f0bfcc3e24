"""What every keep needs besides. Each guard returns its objection, or None.

A guard that looked at one noisy number would refuse most harmless changes. These follow up a
doubt with further runs, and object only to what chance would show once in a hundred gates.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from rsi.stats.duel import Duel
from rsi.stats.evidence import least_noise
from rsi.stats.plan import Plan, S
from rsi.stats.pool import PRIOR_DF, Floats, Readings, Spread, places
from rsi.stats.rule import COLLAPSE_RUNS, FALSE_VETO, OLDER_PAIRS, Rule, per_task

DOUBTFUL_TASK = -1.2
DOUBTFUL_OLDER = -0.5
"""The t below which more runs are made."""


def over_ceiling(duel: Duel[S], rule: Rule) -> str | None:
    if rule.max_usd_per_task is None:
        return None
    paid = np.array([run.outcome.usd for run in duel.ours])
    usd = Spread.of_values(len(duel.tasks), places(duel.tasks, duel.ours), paid).means.mean()
    if usd <= rule.max_usd_per_task + least_noise(paid):
        return None
    return f"${usd:.3g} a task is over the ceiling of ${rule.max_usd_per_task:.3g}"


def collapse(duel: Duel[S]) -> Plan[S, str | None]:
    """A loss on one task beyond chance, its run sd, and the mean gain where there is one."""
    while True:
        ours = Spread.of(duel.tasks, duel.ours)
        losses, ts = _losses(ours, duel.spread)
        doubtful = (ts < DOUBTFUL_TASK) & (ours.counts < COLLAPSE_RUNS)
        tasks = [duel.tasks[i] for i in np.flatnonzero(doubtful)[: duel.account.left // 2]]
        if not tasks:
            break
        yield from duel.pair(tasks)
    # Bonferroni's correction, since any of the tasks might have been the unlucky one.
    bars = stdtrit(ours.counts + duel.spread.counts + PRIOR_DF - 2, FALSE_VETO / len(duel.tasks))
    if not (ts < bars).any():
        return None
    worst = int(np.argmin(ts - bars))
    return f"one hidden task collapsed by {losses[worst]:.3g} (t {ts[worst]:.1f})"


def older_loss(duel: Duel[S], older: Sequence[str]) -> Plan[S, str | None]:
    """Pair the two solvers on fresh instances of the older set."""
    if not older:
        return None
    side = Duel(duel.candidate, Readings(duel.rival, older), duel.account)
    batch = side.tasks * per_task(OLDER_PAIRS // 2, len(older))
    if not (yield from side.interleave(batch)):
        return "too few runs were left to check the older set"
    if side.evidence(plain=True).t < DOUBTFUL_OLDER:
        yield from side.interleave(batch)
    evidence = side.evidence(plain=True)
    if evidence.t > stdtrit(evidence.df, FALSE_VETO):
        return None
    return f"the older set lost {-evidence.gain:.3g} a task (t {evidence.t:.1f})"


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
