"""What proposals usually do, learnt from those tried so far, and what more evidence is worth.

Effects here are in units of one run's noise, so nothing depends on the scale of the scores. The
prior is a mixture: a spike at no effect, and narrow bumps at growing sizes of either sign.
Evidence is counted in runs against a perfectly known line.
"""

from collections import deque
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

Array = NDArray[np.float64]

MEMORY = 300  # proposals; older ones no longer shape the prior
OPEN_MIND = 15  # the first guess always weighs as much as this many proposals
LARGEST = 256.0
FIRST_EVIDENCE = 15  # a guess at what a trial takes
MOST_EVIDENCE = 1000


class Belief(NamedTuple):
    """The effects of some proposals, one row each, once the prior has had its say."""

    weights: Array  # of the prior's bumps
    mean: Array
    variance: Array


class Prior:
    """Empirical Bayes: the bumps' weights are fitted to the proposals' own measurements."""

    def __init__(self, past: Iterable[Iterable[float]] = ()) -> None:
        self.past = deque(map(list, past), MEMORY)  # measured effects, each with its variance
        self._fits = _likelihood(*np.array(self.past).reshape(-1, 2).T)
        self.weights = _grid().first_guess
        for _ in range(30 if self.past else 0):
            self.learn(np.empty(0), np.empty(0))

    @property
    def helpful(self) -> float:
        """The share of proposals that help."""
        return float(self.weights @ (_grid().centres > 0))

    @property
    def usual_evidence(self) -> float:
        """What a trial has taken."""
        taken = sum(min(1 / variance, MOST_EVIDENCE) for _, variance in self.past)
        return (taken + OPEN_MIND * FIRST_EVIDENCE) / (len(self.past) + OPEN_MIND)

    def remember(self, measured: Array, variance: Array) -> None:
        self.past.extend(np.column_stack([measured, variance]).tolist())
        self._fits = np.concatenate([self._fits, _likelihood(measured, variance)])[-MEMORY:]

    def learn(self, measured: Array, variance: Array) -> None:
        """One step of EM. Those still on trial count too, since losers are settled first."""
        fits = np.concatenate([self._fits, _likelihood(measured, variance)])
        counts = self.weights * (1 / (fits @ self.weights) @ fits) + OPEN_MIND * _grid().first_guess
        self.weights = counts / counts.sum()

    def belief(self, measured: Array, variance: Array) -> Belief:
        grid = _grid()
        weights = _likelihood(measured, variance) * self.weights
        weights /= weights.sum(axis=1, keepdims=True)
        pull = grid.variances / (grid.variances + variance[:, None])
        means = grid.centres + pull * (measured[:, None] - grid.centres)
        mean = (weights * means).sum(axis=1)
        spread = (weights * (pull * variance[:, None] + (means - mean[:, None]) ** 2)).sum(axis=1)
        return Belief(weights, mean, spread)


def worth(weights: Array, bars: Array, prices: Array) -> Array:
    """For each belief, the most that further evidence can add to the line, per unit of evidence.

    Evidence is worth what it changes: the expected gain of deciding after it, less that of
    deciding now. A fold gains what the effect has over its bar. The price is paid first.
    """
    grid = _grid()
    stakes = weights * (grid.stakes - bars[:, None])
    later = (stakes @ grid.clears).reshape(len(weights), len(grid.ahead), -1).max(axis=2)
    now = np.maximum(stakes.sum(axis=1, keepdims=True), 0)
    rates: Array = ((later - now) / (prices[:, None] + grid.ahead)).max(axis=1)
    return rates


class _Grid(NamedTuple):
    centres: Array
    variances: Array
    first_guess: Array
    stakes: Array  # the centres, capped so that one jackpot does not set the pace for all
    ahead: Array  # amounts of further evidence
    clears: Array  # [bump, amount and hurdle]: the chance that such evidence clears that hurdle


@cache
def _grid() -> _Grid:
    sizes = np.exp2(np.arange(-4, np.log2(LARGEST) + 0.1, 0.5))
    widths = sizes / 6  # wider bumps would reach across zero, and leave a plain gain in doubt

    def between(small: float, large: float) -> Array:
        shares = np.minimum(sizes / small, 1) / (1 + (sizes / large) ** 2)
        return np.array(shares / shares.sum())

    harms, helps = between(0.3, 0.7), between(0.1, 0.3)  # harm is commoner, and larger
    centres = np.concatenate([[0], -sizes, sizes])
    ahead, hurdles = np.exp2(np.arange(1.0, 12.0)), np.linspace(-3, 3, 13)
    clears = ndtr(np.multiply.outer(centres, np.sqrt(ahead))[..., None] - hurdles)
    return _Grid(
        centres=centres,
        variances=np.concatenate([[0], widths, widths]) ** 2,
        first_guess=np.concatenate([[0.25], 0.55 * harms, 0.2 * helps]),
        stakes=np.clip(centres, -2, 1),
        ahead=ahead,
        clears=clears.reshape(len(centres), -1),
    )


def _likelihood(measured: Array, variance: Array) -> Array:
    grid = _grid()
    spread = grid.variances + variance[:, None]
    surprise = (measured[:, None] - grid.centres) ** 2 / spread + np.log(spread)
    fits: Array = np.exp((surprise.min(axis=1, keepdims=True) - surprise) / 2)
    return fits
