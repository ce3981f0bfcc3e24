"""The incumbent's hidden runs, reading by reading."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from types import MappingProxyType
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from rsi.errors import UsageError
from rsi.stats.plan import Job, Outcome, Plan, S
from rsi.stats.verdict import LEVEL

Floats = NDArray[np.float64]

READINGS_KEPT = 20
"""Older readings are forgotten, and their luck with them. There is no use in loading more."""

PRIOR_DF = 5
"""A task's variance is drawn towards that of all tasks, as if by this many further runs."""


class Run(NamedTuple):
    task: str
    seed: int
    outcome: Outcome


Reading = Sequence[Run]

Sizes = Mapping[str, int]
"""How many instances each finite task has. Their seeds are the numbers below that."""

ENDLESS: Sizes = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Summary:
    score: float
    interval: tuple[float, float] | None  # None until some task has two runs
    cost: float | None
    runs: int


@dataclass(frozen=True, slots=True)
class Spread:
    """One solver's scores, task by task. A task with no run has a mean of zero."""

    counts: Floats
    means: Floats
    variances: Floats  # moderated as in Smyth (2004), since a few runs often agree by chance
    df: float  # of the variances' sum

    @classmethod
    def of(cls, tasks: Sequence[str], runs: Sequence[Run]) -> "Spread":
        scores = np.array([run.outcome.score for run in runs])
        return cls.of_values(len(tasks), places(tasks, runs), scores)

    @classmethod
    def of_values(cls, n_tasks: int, place: NDArray[np.intp], values: Floats) -> "Spread":
        counts = np.bincount(place, minlength=n_tasks).astype(float)
        means = np.bincount(place, values, n_tasks) / np.maximum(counts, 1)
        squares = np.bincount(place, (values - means[place]) ** 2, n_tasks)
        dfs = np.maximum(counts - 1, 0)
        common = squares.sum() / max(dfs.sum(), 1)
        variances = (squares + PRIOR_DF * common) / (dfs + PRIOR_DF)
        return cls(counts, means, variances, effective_df(squares / np.maximum(dfs, 1), dfs))

    def only(self, place: NDArray[np.intp]) -> "Spread":
        return Spread(self.counts[place], self.means[place], self.variances[place], self.df)

    @property
    def run_sd(self) -> float:
        return math.sqrt(self.variances.sum() / len(self.variances))

    @property
    def error(self) -> float:
        """The standard error of the mean over tasks."""
        return math.sqrt((self.variances / np.maximum(self.counts, 1)).sum()) / len(self.counts)


class Readings(Generic[S]):
    """A solver's pool. `past` is oldest first, and holds only runs made after its keep."""

    def __init__(
        self, solver: S, tasks: Sequence[str], past: Sequence[Reading] = (), sizes: Sizes = ENDLESS
    ) -> None:
        if isinstance(tasks, str) or not tasks:
            raise UsageError(f"tasks is {tasks!r}; give a list of one or more task names")
        if repeated := [task for task, count in Counter(tasks).items() if count > 1]:
            raise UsageError(f"task {repeated[0]!r} is listed twice; give each task its own name")
        self.solver = solver
        self.tasks, self.sizes = tuple(tasks), dict(sizes)
        self.readings: list[Reading] = []
        for reading in past[-READINGS_KEPT:]:
            self.add(reading)

    @property
    def runs(self) -> list[Run]:
        return [run for reading in self.readings for run in reading]

    @property
    def capacity(self) -> float:
        """The most pairs that one gate can have."""
        return capacity(self.tasks, self.sizes)

    def add(self, reading: Reading) -> None:
        """A repeat on one instance is no fresh sample, so only an instance's first run counts.

        A finite task can show drift only by repeats, so there the newest takes its place.
        """
        if renewed := {run[:2] for run in reading if run.task in self.sizes}:
            kept = (tuple(run for run in old if run[:2] not in renewed) for old in self.readings)
            self.readings = list(filter(None, kept))
        known = instances(self.runs)
        new = {run[:2]: run for run in reversed(reading) if run[:2] not in known}
        if new:
            # In one order however they arrived, so that a gate can be replayed from the ledger.
            ordered = tuple(new[instance] for instance in sorted(new))
            self.readings = [*self.readings, ordered][-READINGS_KEPT:]

    def read(self, per_task: int, seed: int) -> Plan[S, Reading]:
        """Take a reading on fresh instances, or else on those run longest ago, and add it."""
        used, rng = instances(self.runs), random.Random(f"reading {seed}")
        finite: dict[str, list[Run]] = defaultdict(list)
        for run in self.runs if self.sizes else ():
            if run.task in self.sizes:
                finite[run.task].append(run)
        for task, own in finite.items():
            used -= instances(own[: max(0, len(own) + per_task - self.sizes[task])])
        drawn = draw(self.tasks * per_task, rng, used, self.sizes)
        outcomes = yield [Job(self.solver, *instance) for instance in drawn]
        reading = [Run(*instance, out) for instance, out in zip(drawn, outcomes, strict=True)]
        self.add(reading)
        return reading

    def summary(self) -> Summary | None:
        """The mean score and cost over the tasks that have runs; None if none has."""
        if not (runs := self.runs):
            return None
        tasks = list(dict.fromkeys(run.task for run in runs))
        spread = Spread.of(tasks, runs)
        score = float(spread.means.mean())
        reach = float(stdtrit(spread.df, (1 + LEVEL) / 2)) * spread.error
        interval = (score - reach, score + reach) if len(runs) > len(tasks) else None
        costs = mean_costs(tasks, runs)
        return Summary(score, interval, None if costs is None else float(costs.mean()), len(runs))


def capacity(tasks: Iterable[str], sizes: Sizes) -> float:
    """How many instances these tasks have."""
    return sum(sizes.get(task, math.inf) for task in tasks)


def instances(runs: Iterable[Run]) -> set[tuple[str, int]]:
    return {(run.task, run.seed) for run in runs}


def draw(
    tasks: Iterable[str], rng: random.Random, used: Set[tuple[str, int]], sizes: Sizes = ENDLESS
) -> list[tuple[str, int]]:
    """A fresh instance for each entry of `tasks`, while its task has any."""

    def seed(task: str) -> int:
        return rng.randrange(sizes[task]) if task in sizes else rng.getrandbits(31)

    drawn: dict[tuple[str, int], None] = {}
    for task in within(tasks, used, sizes):
        while (instance := (task, seed(task))) in used or instance in drawn:
            pass
        drawn[instance] = None
    return list(drawn)


def within(tasks: Iterable[str], used: Iterable[tuple[str, int]], sizes: Sizes) -> list[str]:
    """The entries of `tasks` for which an unused instance is left."""
    if not sizes:
        return list(tasks)
    taken, possible = Counter(task for task, _ in used), []
    for task in tasks:
        taken[task] += 1
        if taken[task] <= sizes.get(task, math.inf):
            possible.append(task)
    return possible


def places(tasks: Sequence[str], runs: Sequence[Run]) -> NDArray[np.intp]:
    """For each run, the position of its task."""
    position = {task: i for i, task in enumerate(tasks)}
    return np.array([position[run.task] for run in runs], dtype=np.intp)


def mean_costs(tasks: Sequence[str], runs: Sequence[Run]) -> Floats | None:
    """Each task's mean cost; None unless every run has one."""
    if any(run.outcome.cost is None for run in runs):
        return None
    costs = np.array([run.outcome.cost for run in runs], dtype=float)
    return Spread.of_values(len(tasks), places(tasks, runs), costs).means


def effective_df(variances: Floats, dfs: Floats) -> float:
    """The degrees of freedom of a sum of variance estimates.

    Satterthwaite (1946), in the form of Welch (1947) that stays unbiased on tiny samples. Near
    the total where the terms are alike, and near one term's own where it dominates.
    """
    most, total = max(float(dfs.sum()), 1.0), variances.sum()
    if total == 0:
        return most
    shares = variances / total
    return min(max(1 / float((shares**2 / (dfs + 2)).sum()) - 2, 1.0), most)
