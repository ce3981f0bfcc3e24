"""Runs that no proposal can use go to measuring the working line itself.

Trials end as soon as a new proposal is the better buy, so their estimates are vague and heavily
shrunk. Left at that, a real gain could look too small for the gate.
"""

import math
from collections.abc import Sequence

from rsi.stats.line import Line
from rsi.stats.plan import S, follow
from rsi.stats.rig import Rig
from rsi.stats.rule import LEAST_SAVING, per_task
from rsi.stats.total import side_by_side

PLAIN = 4  # errors above zero
HOPELESS = 2  # errors below it
FINEST = 144  # pairs; a gain that needs more is too small for the gate as well


def confirm(line: Line[S], rig: Rig[S], tasks: Sequence[str], instances: float, seed: int) -> None:
    """Pair the line with the incumbent until its gain is plain, or as clear as it can be."""
    if not line.folds or line.refused_gain is not None or line.saving >= LEAST_SAVING:
        return
    each, floor = per_task(1, len(tasks)), line.paired_sd / math.sqrt(min(FINEST, instances))
    for batch in range(FINEST // (each * len(tasks))):
        unclear = -HOPELESS * line.error < line.gain < PLAIN * line.error
        if not unclear or line.error <= floor or rig.runs_left() < 2 * each * len(tasks):
            return
        solvers = (line.incumbent, line.solver)
        plan = side_by_side(solvers, tasks, each, seed * FINEST + batch, rig.sizes)
        total = follow(plan, rig.measure)[1]
        line.weigh_in(total.gain, line.paired_sd / math.sqrt(total.instances))
