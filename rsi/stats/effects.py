"""One Bayesian regression for the effects of all the proposals on trial.

    value = the line's level + the task's offset + the instance's luck + the effects present + noise

Runs are summed into a precision matrix as they come, counted in runs and not in the values' unit,
so that the noise can be learnt afterwards. The prior is no bell curve: it enters as one Gaussian
stand-in for each proposal, refitted after every batch (expectation propagation; Minka 2001).
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from rsi.stats.noise import WILD, Average, Noise
from rsi.stats.prior import LARGEST, Array, Prior

FLAT = 1e-9  # the precision of knowing nothing
ROUNDING = 1e-12  # values that differ by less than this share of their size are ties
WANDER = 1e-5  # the variance, in runs' noise, by which the level may drift with each run
STALE = 1e-3  # and by which an effect may change between rounds

_LASTING = ("log_variance", "diversity", "wild")  # of the noise, from round to round

# What is held for the level and for each effect.
_SHIFT, _STAND_IN, _STAND_IN_SHIFT, _SQUARES, _FREEDOM = range(5)


class Effects:
    """Inside, row 0 is the line's level and row 1 + i is the effect of proposal i."""

    def __init__(self) -> None:
        self.prior, self.noise = Prior(), Noise()
        self._origin: float | None = None
        self._precision = np.zeros((1, 1))
        self._rows = np.array([[0, FLAT, 0, 0, 0]])
        self._fit()

    @property
    def gain(self) -> Array:
        return self.belief.mean * self.scale * self.noise.known

    @property
    def error(self) -> Array:
        return np.sqrt(self.belief.variance) * self.scale * self.noise.known

    def tangle(self) -> Array:
        """How far the runs so far confound each two effects, the level apart."""
        level = self._precision[0]
        apart: Array = self._precision - np.outer(level, level) / (level[0] + FLAT)
        return apart[1:, 1:]

    def add(self, count: int) -> None:
        old = len(self._rows)
        precision = np.zeros((old + count, old + count))
        precision[:old, :old] = self._precision
        self._precision = precision
        self._rows = np.concatenate([self._rows, np.tile([0.0, 2, 0, 0, 0], (count, 1))])
        self._fit()

    def observe(self, tasks: Sequence[str], present: Array, values: Array) -> None:
        """Take in one or two runs on each of some instances.

        `values` is indexed by instance and run, and `present` by instance, run and proposal.
        """
        count, size = values.shape
        design, seen, weights = self._equations(tasks, present, values)
        gaps = seen[count:]
        if gaps.any() and not self.noise.known:
            self.noise.guess(float(gaps @ gaps) / count / 2)

        self._blur(0, WANDER * values.size)
        weighted = design * weights[:, None]
        self._precision += design.T @ weighted
        self._rows[:, _SHIFT] += seen @ weighted
        self._fit()
        covariance, mean = self._solve()

        # The noise shows in the differences, or in the runs themselves if they are single.
        telling = slice(-count, None)
        residuals = seen - design @ mean
        scatter, weight = residuals[telling], weights[-1]
        freedom = 1 - ((weighted[telling] @ covariance) * design[telling]).sum(axis=1)
        if count > 2 and present.any(axis=(0, 1)).sum() == 1:
            scatter, freedom = self._race_scatter(design[telling], seen[telling], scatter, weight)
        squares, involved = weight * scatter**2, np.abs(design[telling])
        self._rows[:, _SQUARES] += squares @ involved
        self._rows[:, _FREEDOM] += freedom @ involved
        if self.noise.known and (size == 1 or gaps.any()):
            self.noise.learn_scatter(float(squares.sum()), float(freedom.sum()))
        self.noise.learn_luck(tasks, residuals[:count], size)

        self._weigh(covariance, mean)
        self.prior.learn(self._measured, 1 / self.evidence)

    def remove(self, leaving: Sequence[int], folded: int | None = None) -> None:
        """What their runs showed of the others stays. `folded`, one of them, joins the level."""
        tried = [i for i in leaving if self.evidence[i] > 0.1]
        self.prior.remember(self._measured[tried], 1 / self.evidence[tried])
        for i in tried:
            self.noise.learn_diversity(*self._rows[i + 1, _SQUARES:].tolist())
        goes = np.zeros(len(self._rows), dtype=bool)
        goes[1:][list(leaving)] = True
        precision = self._precision + np.diag(self._rows[:, _STAND_IN] * goes)
        shift = self._rows[:, _SHIFT] + self._rows[:, _STAND_IN_SHIFT] * goes
        if folded is not None:
            precision[folded + 1] -= precision[0]
            precision[:, folded + 1] -= precision[:, 0]
            shift[folded + 1] -= shift[0]
        across = precision[goes][:, ~goes]
        carried = np.linalg.solve(precision[goes][:, goes], across)
        self._precision = precision[~goes][:, ~goes] - across.T @ carried
        self._rows = self._rows[~goes]
        self._rows[:, _SHIFT] = shift[~goes] - shift[goes] @ carried
        self._fit()

    def age(self) -> None:
        """A round has passed: the level may be anywhere, and the effects may have moved a bit."""
        for row in range(len(self._rows)):
            self._blur(row, STALE if row else 1 / FLAT)
        self._precision[0] = self._precision[:, 0] = self._rows[0, _SHIFT] = 0
        self._origin = None
        self._fit()

    def save(self) -> dict[str, Any]:
        return {
            "past": list(self.prior.past),
            "noise": {name: astuple(getattr(self.noise, name)) for name in _LASTING},
            "precision": self._precision.tolist(),
            "rows": self._rows.tolist(),
        }

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> "Effects":
        effects = cls()
        effects.prior = Prior(saved["past"])
        for name, average in saved["noise"].items():
            setattr(effects.noise, name, Average(*average))
        effects._precision, effects._rows = np.array(saved["precision"]), np.array(saved["rows"])
        effects._fit()
        return effects

    def _equations(
        self, tasks: Sequence[str], present: Array, values: Array
    ) -> tuple[Array, Array, Array]:
        """The design, what was seen and its weights: each instance's mean, then its difference.

        The two are independent, and only the mean holds the instance's luck.
        """
        count, size = values.shape
        if self._origin is None:
            self._origin = float(values[0, 0])
        design = np.zeros((count * size, len(self._rows)))
        design[:count, 0], design[:count, 1:] = 1, present.sum(axis=1) / size
        seen = values.sum(axis=1) / size - self._origin - self.noise.offsets(tasks)
        weights = np.full(len(design), 0.5)
        weights[:count] = 1 / (self.noise.luck_ratio + 1 / size)
        if size == 2:
            design[count:, 1:] = present[:, 0] - present[:, 1]
            middle = np.median(seen)
            means = middle + self.noise.tamed(seen - middle)
            seen = np.concatenate([means, self.noise.tamed(differences(values))])
        return design, seen, weights

    def _race_scatter(
        self, design: Array, seen: Array, residuals: Array, weight: float
    ) -> tuple[Array, Array]:
        """A race shows its noise directly. A gain that the prior doubts is no part of it."""
        count, sides = len(seen), design[:, 1:].sum(axis=1)
        scatter = residuals - sides * (sides @ residuals) / count
        usual = max(self.noise.variance, ROUNDING * float(seen @ seen))
        self.noise.wild.add(weight * (scatter @ scatter) > WILD**2 * usual * (count - 1), 1)
        return scatter, np.full(count, 1 - 1 / count)

    def _blur(self, row: int, variance: float) -> None:
        column = self._precision[row].copy()
        share = column / (1 / variance + column[row])
        self._precision -= share[:, None] * column
        self._rows[:, _SHIFT] -= share * self._rows[row, _SHIFT]

    def _solve(self) -> tuple[Array, Array]:
        covariance = np.linalg.inv(self._precision + np.diag(self._rows[:, _STAND_IN]))
        return covariance, covariance @ (self._rows[:, _SHIFT] + self._rows[:, _STAND_IN_SHIFT])

    def _fit(self) -> None:
        self._weigh(*self._solve())

    def _weigh(self, covariance: Array, mean: Array) -> None:
        """Take each stand-in out, put the real prior in its place, and refit the stand-in."""
        self.level_variance = float(covariance[0, 0])
        _, stand_in, stand_in_shift, squares, freedom = self._rows[1:].T
        whole = 1 / covariance.diagonal()[1:]
        self.evidence: Array = np.maximum(whole - stand_in, 1e-6)
        measured = (mean[1:] * whole - stand_in_shift) / self.evidence * (self.evidence > 1e-6)
        own = self.noise.own(squares, freedom)
        self.scale: Array = np.maximum(own, np.abs(measured) / LARGEST)  # each one's noise
        self._measured = measured / self.scale
        self.belief = self.prior.belief(self._measured, 1 / self.evidence)
        # A belief can be wider than its evidence alone; the stand-in must still be a bell curve.
        least = np.minimum(0.1 * self.evidence, 1 / (1 + self._measured**2))
        stand_in = np.maximum(1 / (self.belief.variance + 1e-6) - self.evidence, least)
        pull = self.belief.mean * (self.evidence + stand_in) - self._measured * self.evidence
        self._rows[1:, _STAND_IN] = stand_in
        self._rows[1:, _STAND_IN_SHIFT] = pull * self.scale * self.noise.known


def differences(pairs: Array) -> Array:
    """Of each pair of values; exactly zero where only rounding parts them."""
    gaps = pairs[:, 0] - pairs[:, 1]
    return np.where(np.abs(gaps) > ROUNDING * np.abs(pairs[:, 0]), gaps, 0.0)
