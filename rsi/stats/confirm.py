"""Measures the working line itself, with runs that proposals have no good use for.

Trials end as soon as a new proposal is the better buy, so their estimates are vague and heavily
shrunk. Left at that, a real gain could look too small for the gate.
"""

import math
import random
from collections.abc import Sequence

from rsi.stats.line import Line
from rsi.stats.plan import S, follow
from rsi.stats.pool import capacity
from rsi.stats.readiness import SURE
from rsi.stats.rig import Rig
from rsi.stats.rule import LEAST_SAVING, MANY_TASKS, USUAL_TASKS, per_task
from rsi.stats.total import side_by_side

PLAIN = 3  # errors above zero
HOPELESS = 2  # errors below it
FINEST = 300  # pairs' worth of evidence; a gain that needs more is too small for the gate


def confirm(
    line: Line[S], rig: Rig[S], tasks: Sequence[str], seed: int, share: float = 1.0
) -> None:
    """Pair the line with the incumbent until its gain is plain, in a share of the runs left."""
    seeds, room = random.Random(f"confirm {seed} {share}"), share * rig.runs_left()
    covers = len(tasks) <= min(room / 2, FINEST)
    width = len(tasks) if covers else min(len(tasks), MANY_TASKS)
    for _ in range(int(room // (2 * per_task(1, len(tasks)) * width))):
        if not _is_unclear(line, rig, tasks, PLAIN):
            return
        _measure(line, rig, tasks, width, seeds)


def last_look(line: Line[S], rig: Rig[S], tasks: Sequence[str], seed: int) -> None:
    """A claim too vague for the gate would leave the gate's runs unspent, so it borrows a few.

    Two rivals that make the same large gain, one in each hand, are credited with none of it.
    """
    if _is_unclear(line, rig, tasks, SURE):
        _measure(line, rig, tasks, min(len(tasks), USUAL_TASKS), random.Random(f"last {seed}"))


def _is_unclear(line: Line[S], rig: Rig[S], tasks: Sequence[str], errors: float) -> bool:
    if not line.folds or line.refused_gain is not None or line.saving >= LEAST_SAVING:
        return False
    finest = line.paired_sd / math.sqrt(min(FINEST, capacity(tasks, rig.sizes)))
    return -HOPELESS * line.error < line.gain < errors * line.error and line.error > finest


def _measure(
    line: Line[S], rig: Rig[S], tasks: Sequence[str], width: int, seeds: random.Random
) -> None:
    solvers, each = (line.incumbent, line.solver), per_task(1, len(tasks))
    met = tasks if width == len(tasks) else seeds.sample(tasks, width)
    plan = side_by_side(solvers, met, each, seeds.getrandbits(62), rig.sizes)
    total = follow(plan, rig.measure)[1]
    line.weigh_in(total.gain, line.paired_sd / math.sqrt(total.instances))
