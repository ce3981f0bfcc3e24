"""The noise floor: how far apart two equally good solvers can score by luck."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from rsi.stats.total import Runs

REACH = 1.96  # standard errors that luck stays within, 19 times in 20


@dataclass(frozen=True)
class Noise:
    """One solver's spread of scores. Every task weighs the same."""

    score: float
    run_sd: float  # from one instance of a task to the next
    repeat_sd: float | None  # on the same instance; None if none was run twice
    instances: int

    def floor(self, instances: int) -> float:
        """The smallest gain worth believing in a comparison of this size, whatever the edit."""
        return REACH * self.run_sd * math.sqrt(2 / instances)

    def paired_floor(self, instances: int) -> float | None:
        """The same for an edit that leaves each instance as hard as it was."""
        return self.repeat_sd and REACH * self.repeat_sd * math.sqrt(2 / instances)


def noise_of(runs: Runs, tasks: Sequence[str]) -> Noise | None:
    """None unless every task has been run on two instances."""
    scores: dict[str, dict[int, list[float]]] = {task: defaultdict(list) for task in tasks}
    for task, seed, outcome in runs:
        scores[task][seed].append(outcome.score)
    if min(map(len, scores.values())) < 2:
        return None
    firsts = [[repeats[0] for repeats in own.values()] for own in scores.values()]
    repeated = [each for own in scores.values() for each in own.values() if len(each) > 1]
    return Noise(
        score=fmean(map(fmean, firsts)),
        run_sd=_pooled_sd(firsts),
        repeat_sd=_pooled_sd(repeated) if repeated else None,
        instances=sum(map(len, firsts)),
    )


def _pooled_sd(groups: Iterable[Collection[float]]) -> float:
    return math.sqrt(fmean(map(variance, groups)))
