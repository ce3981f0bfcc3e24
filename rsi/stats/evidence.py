"""The gain and its error, from candidate runs on instances that the incumbent has also run.

This is the regression estimator of double sampling (Cochran 1977, ch. 12), task by task:

    gain = mean(candidate - slope * incumbent, on shared instances) - (1 - slope) * mean(pool)

A slope of 1 is plain pairing, which suits a deterministic solver. A slope of 0 compares with
the whole pool, which suits one whose luck is its own. The data choose between them.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from rsi.stats.pool import Floats, Spread, effective_df

ROUNDING = 1e-13
"""Scores that differ by less than this share of their size are ties."""

ERRATIC = 2
"""A candidate noisier than the incumbent gets up to this many times the runs, to see as finely."""

CHANCE_FIT = 2
"""A slope whose squared t is below this is put down to chance."""

LARGEST_T = 999.0
"""Stands for infinity, where there is no noise."""

WIDENED = 0.975
"""Stopping on the evidence costs coverage: 95% limits hold the gain at least 90% of the time."""


@dataclass(frozen=True, slots=True)
class Evidence:
    by_task: Floats
    error: float  # never zero
    df: float
    noise: float  # the sd of one run after pairing; never zero
    slope: float = 0.0

    @property
    def gain(self) -> float:
        return float(self.by_task.sum()) / len(self.by_task)

    @property
    def t(self) -> float:
        return min(max(self.gain / self.error, -LARGEST_T), LARGEST_T)

    @property
    def information(self) -> float:
        return (self.noise / self.error) ** 2

    @property
    def interval(self) -> tuple[float, float]:
        reach = float(stdtrit(self.df, WIDENED)) * self.error
        return self.gain - reach, self.gain + reach

    def gain_at(self, z: float) -> float:
        """The gain that is as rare by chance as a normal `z`, given that the error is estimated.

        From Student's t by the first term of Hill (1970); a little cautious below 3 df.
        """
        t = math.sqrt(self.df * math.expm1(min(z * z / (self.df - 0.5), 100)))
        return math.copysign(t, z) * self.error


def least_noise(*scores: Floats) -> float:
    return max(ROUNDING * max(float(np.abs(some).max()) for some in scores), 1e-100)


def tied(gains: Floats, floor: float) -> Floats:
    return np.where(np.abs(gains) < floor, 0.0, gains)


def paired(n_tasks: int, place: NDArray[np.intp], ours: Floats, theirs: Floats) -> Evidence:
    """Plain pairing by instance. Needs a run on every task, and two on some."""
    spread, floor = Spread.of_values(n_tasks, place, ours - theirs), least_noise(ours, theirs)
    error = max(spread.error, floor)
    return Evidence(tied(spread.means, floor), error, spread.df, max(spread.run_sd, floor), 1.0)


def regressed(pool: Spread, place: NDArray[np.intp], ours: Floats, theirs: Floats) -> Evidence:
    """Needs a run on every task; `theirs` are the pool's scores on the same instances."""
    n_tasks, floor = len(pool.means), least_noise(ours, theirs)
    level = pool.means[place]
    slope, explained = _slope(theirs - level, ours - level, floor)
    gains = ours - slope * theirs - (1 - slope) * level
    counts = np.bincount(place, minlength=n_tasks)
    by_task = np.bincount(place, gains, n_tasks) / counts

    # Variances of the sum over tasks: as the candidate's runs show it, and as the pool predicts.
    seen, seen_df = _scatter(gains, place, counts, by_task)
    unpaired = float((pool.variances / counts).sum())
    predicted = unpaired * (1 - explained)
    share = (len(ours) - 1) / (len(ours) - 1 + float((pool.counts - 1).sum()))
    trust = _trust(seen, predicted, seen_df, least=max(explained, share))
    own = trust * seen + (1 - trust) * predicted
    if slope:  # it was fitted to these very runs, and has an error of its own
        own *= 1 + 1 / (len(ours) - 1)
    pooled = (1 - slope) ** 2 * float((pool.variances / pool.counts).sum())

    even = float((1 / counts).sum())
    own = max(own, floor**2 * even)
    from_seen = min(trust * seen / (own + pooled), 1)
    df = 1 / (from_seen**2 / seen_df + (1 - from_seen) ** 2 / pool.df)
    noise = math.sqrt(own / even)
    if pool.run_sd > floor:
        noise = pool.run_sd * math.sqrt(max(min(own, unpaired), own / ERRATIC) / unpaired)
    return Evidence(tied(by_task, floor), math.sqrt(own + pooled) / n_tasks, df, noise, slope)


def _slope(theirs: Floats, ours: Floats, floor: float) -> tuple[float, float]:
    """How far the candidate's luck follows the incumbent's, and the share of variance so explained.

    Shrunk by the garrote (Breiman 1995): to nothing where chance would do as well, and hardly at
    all where the link is plain.
    """
    n = len(ours)
    x, y = theirs - theirs.sum() / n, ours - ours.sum() / n
    xx, xy, yy = float(x @ x), float(x @ y), float(y @ y)
    if min(xx, yy) <= n * floor**2:
        return float(yy <= n * floor**2 and xx <= n * floor**2), 0.0
    if xy <= 0:
        return 0.0, 0.0
    fit = min((xy / xx) * (xy / yy), 1)
    kept = max(1 - CHANCE_FIT * (1 - fit) / max(fit * (n - 2), ROUNDING), 0)
    return min(kept * xy / xx, 1), kept * fit


def _scatter(
    gains: Floats, place: NDArray[np.intp], counts: NDArray[np.intp], by_task: Floats
) -> tuple[float, float]:
    """The variance of the sum of `by_task`, and its degrees of freedom.

    A task with one run is measured against the mean of all tasks, which can only overstate it.
    """
    n_tasks, alone = len(counts), counts == 1
    centre = np.where(alone, by_task.sum() / n_tasks, by_task)
    dfs = np.where(alone, 1 - 1 / n_tasks, counts - 1)
    variances = np.bincount(place, (gains - centre[place]) ** 2, n_tasks) / (dfs * counts)
    return float(variances.sum()), effective_df(variances, dfs)


def _trust(seen: float, predicted: float, df: float, least: float) -> float:
    """The weight of the candidate's own scatter against the pool's.

    A few runs that happen to miss a rare failure look both good and steady, so a calm candidate
    gets only the `least` weight. A wild one is believed as far as chance does not explain it.
    """
    if seen <= predicted:
        return least
    if predicted == 0:
        return 1.0
    return max(least, 1 - 3 / df / max(math.log(seen / predicted) ** 2, ROUNDING))
