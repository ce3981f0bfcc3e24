"""Old readings count only while they agree with recent ones.

The two directions differ. A pool that lags below today's scores makes every candidate look good,
so a hint of that is followed up. One that lags above them only costs power.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from rsi.stats.duel import Duel
from rsi.stats.evidence import least_noise
from rsi.stats.plan import Plan, S
from rsi.stats.pool import Readings, places
from rsi.stats.rule import READING, per_task

# Limits on z, for the recent runs' lead over the older ones.
DOUBTS = ((-1.5, 0.4), (-2.0, 1.0), (-2.5, 1.4), (-2.5, 1.8))  # before each further reading
PLAIN = 3.2
DRIFT = (-3.0, 2.3)


def settle(duel: Duel[S], pool: Readings[S]) -> Plan[S, None]:
    """Read again while the newest reading is in doubt, then forget what came before a drift."""
    ends = itertools.accumulate(len(reading) for reading in pool.readings)
    cuts = [end for end in ends if end <= len(duel.theirs) - len(duel.tasks)]
    if not cuts:
        return
    reading = duel.tasks * per_task(READING, len(duel.tasks))
    for low, high in DOUBTS:
        [lead] = _leads(duel, cuts[-1:])
        agrees = low < lead < high and len(duel.theirs) - cuts[-1] >= len(reading)
        if agrees or abs(lead) > PLAIN or duel.account.left < 3 * len(reading):
            break
        yield from duel.read(reading)
    while cuts:
        excess = [max(lead / DRIFT[0], lead / DRIFT[1]) for lead in _leads(duel, cuts)]
        if max(excess) < 1:
            break
        oldest = cuts[excess.index(max(excess))]
        duel.forget(oldest)
        cuts = [cut - oldest for cut in cuts if cut > oldest]


def _leads(duel: Duel[S], cuts: Sequence[int]) -> list[float]:
    """For each cut, the z of the runs after it against those before (the CUSUM of Page 1955).

    Exact where readings cover the tasks evenly, and too small where they do not.
    """
    spread, place = duel.spread, places(duel.tasks, duel.theirs)
    scores = np.array([run.outcome.score for run in duel.theirs])
    sds = np.maximum(np.sqrt(spread.variances), least_noise(scores))
    sums = np.cumsum((scores - spread.means[place]) / sds[place])
    n = len(scores)
    return [-float(sums[cut - 1]) / math.sqrt(cut * (n - cut) / n) for cut in cuts]
