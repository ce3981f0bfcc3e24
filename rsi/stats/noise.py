"""How practice runs scatter: by task, by instance, and from one run to the next."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rsi.stats.prior import Array

TASK_MEMORY = 50  # instances
WILD = 3  # noise this many times another's is not mixed with it
FREAK = 4  # times the next largest in its batch, and as many sds
STEEPEST = 0.01  # a few runs may agree by chance, so none shows less than this of the usual noise


@dataclass
class Average:
    """A running mean that forgets: the past never weighs more than `memory`."""

    memory: float
    value: float = 0.0
    weight: float = 0.0

    def add(self, value: float, weight: float) -> None:
        self.value += (value - self.value) * weight / (self.weight + weight)
        self.weight = min(self.weight + weight, self.memory)


@dataclass
class Noise:
    # Averaged as a logarithm, so that one wild proposal does not set the unit for all the rest.
    log_variance: Average = field(default_factory=lambda: Average(200))
    luck: Average = field(default_factory=lambda: Average(200))  # variance shared on an instance
    # The variance of log noise from one proposal to another.
    diversity: Average = field(default_factory=lambda: Average(50, value=0.5, weight=2))
    # The share of races in which the proposal was wild.
    wild: Average = field(default_factory=lambda: Average(50, value=0.3, weight=4))
    _offsets: dict[str, Average] = field(default_factory=dict)

    @property
    def known(self) -> bool:
        return self.log_variance.weight > 0

    @property
    def variance(self) -> float:
        """Of one run, once pairing has removed the instance's luck."""
        return math.exp(self.log_variance.value)

    @property
    def luck_ratio(self) -> float:
        """What pairing removes over what it leaves. Until that is known, only pairs are trusted."""
        if not (self.known and self.luck.weight):
            return 1e4
        return min(max(self.luck.value, 0) / self.variance, 1e8)

    def offsets(self, tasks: Sequence[str]) -> Array:
        return np.array([self._offset(task).value for task in tasks])

    def own(self, squares: Array, freedom: Array) -> Array:
        """Each proposal's sd, drawn towards the usual one as far as proposals have been alike."""
        borrowed = 2 / min(max(self.diversity.value, 0.04), 2)
        return np.sqrt((squares + borrowed * self.variance) / (freedom + borrowed))

    def tamed(self, values: Array) -> Array:
        """One freak run must not outweigh its batch."""
        if len(values) < 3 or not self.known:
            return values
        most = FREAK * max(np.sort(np.abs(values))[-2], math.sqrt(2 * self.variance))
        return values.clip(-most, most)

    def guess(self, variance: float) -> None:
        self.log_variance.add(math.log(max(variance, sys.float_info.min)), 1e-3)

    def learn_scatter(self, squares: float, freedom: float) -> None:
        if freedom > 0.5:
            variance = max(squares / freedom, STEEPEST * self.variance)
            self.log_variance.add(math.log(variance) + 1 / (freedom + 0.5), freedom)

    def learn_luck(self, tasks: Sequence[str], levels: Array, size: float) -> None:
        """From what the effects leave unexplained of each instance's mean over `size` runs."""
        if len(tasks) < 2:
            return
        levels = levels - levels.mean()
        if self.known:
            spread = float(levels @ levels) / (len(tasks) - 1)
            self.luck.add(spread - self.variance / size, len(tasks) - 1)
        for task, level in zip(tasks, (levels + self.offsets(tasks)).tolist(), strict=True):
            self._offset(task).add(level, 1)

    def learn_diversity(self, squares: float, freedom: float) -> None:
        """From one settled proposal: how far its noise lay from the usual, beyond chance."""
        if freedom > 2 and self.known:
            ratio = min(max(squares / freedom / self.variance, 0.02), 50)
            self.diversity.add((math.log(ratio) + 1 / freedom) ** 2 - 2 / (freedom - 1), 1)

    def _offset(self, task: str) -> Average:
        if task not in self._offsets:
            self._offsets[task] = Average(TASK_MEMORY, weight=2)
        return self._offsets[task]
