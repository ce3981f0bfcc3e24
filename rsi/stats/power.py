"""What a rule would do: on simulated runs with a pool's noise, or on a past gate's stored runs.

Both drive the gate itself, guards included, so neither can drift from what it does.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from rsi.stats.gate import Expected, gate
from rsi.stats.plan import Job, Outcome, S, follow
from rsi.stats.pool import Readings, Run
from rsi.stats.rule import Rule, measured, paired_noise
from rsi.stats.verdict import Verdict

TRIALS = range(20, 400)
WORK = 80_000
"""Simulated runs after which no further trial starts; a second or two of CPU."""


@dataclass(frozen=True, slots=True)
class Prospect:
    gain: float  # the true one
    chance: float  # of a keep; its standard error is at most 0.5 / sqrt(trials)
    runs: float
    trials: int


def power(
    pool: Readings[Any],
    rule: Rule,
    gains: Sequence[float],
    *,
    paired_sd: float | None = None,
    n_older: int = 0,
    expected: Expected | None = None,
    budget: int | None = None,
) -> list[Prospect]:
    """Simulate gates against pools of this one's size, with normal noise of each task's sd."""
    spread = measured(pool)
    left, correlation = paired_noise(spread.run_sd, paired_sd)
    older = [f"older {i} of {pool.tasks}" for i in range(n_older)]
    sds = dict(zip(pool.tasks, np.sqrt(spread.variances).tolist(), strict=True))
    sds |= dict.fromkeys(older, spread.run_sd)
    own = {task: left * (sd / spread.run_sd if sd else 1) for task, sd in sds.items()}

    verdicts: list[list[Verdict]] = []
    work = 0
    while len(verdicts) < TRIALS.stop and (len(verdicts) < TRIALS.start or work < WORK):
        seed = len(verdicts)
        world = _World(sds, own, correlation, random.Random(seed))
        past = [[world.again(run) for run in reading] for reading in pool.readings]
        row = []
        for gain in gains:
            fresh: Readings[float | None] = Readings(None, pool.tasks)
            fresh.readings = list(past)
            plan = gate(gain, fresh, rule, seed, older=older, expected=expected, budget=budget)
            row.append(follow(plan, world.measure))
        verdicts.append(row)
        work += sum(verdict.runs for verdict in row) + int(spread.counts.sum()) // 4
    trials = len(verdicts)
    return [
        Prospect(
            gain, sum(v.kept for v in some) / trials, sum(v.runs for v in some) / trials, trials
        )
        for gain, some in zip(gains, zip(*verdicts, strict=True), strict=True)
    ]


def replay(
    stored: Sequence[tuple[Job[S], Outcome]],
    candidate: S,
    pool: Readings[S],
    rule: Rule,
    seed: int,
    **options: Any,
) -> Verdict | None:
    """The verdict of `rule` on one gate's runs, or None if they are too few to reach one.

    `stored` is in the order asked for, `pool` is as it stood before that gate, and `options` are
    `gate`'s. Where the rule asks for a run that was not made, another of that task stands in.
    """
    before = Readings(pool.solver, pool.tasks, pool.readings)
    try:
        return follow(gate(candidate, before, rule, seed, **options), _Shelf(stored).measure)
    except _Exhausted:
        return None


class _World:
    """The incumbent is None, and a candidate is its true gain."""

    def __init__(
        self, sds: dict[str, float], own: dict[str, float], correlation: float, rng: random.Random
    ) -> None:
        self._sds, self._own, self._correlation, self._rng = sds, own, correlation, rng
        self._scores: dict[tuple[str, int], float] = {}

    def again(self, run: Run) -> Run:
        return Run(run.task, run.seed, Outcome(self._score(None, run.task, run.seed)))

    def measure(self, jobs: Sequence[Job[float | None]]) -> list[Outcome]:
        return [Outcome(self._score(job.solver, job.task, job.seed)) for job in jobs]

    def _score(self, gain: float | None, task: str, seed: int) -> float:
        if (task, seed) not in self._scores:
            self._scores[task, seed] = self._rng.gauss(0, self._sds[task])
        theirs = self._scores[task, seed]
        if gain is None:
            return theirs
        return self._rng.gauss(gain + self._correlation * theirs, self._own[task])


class _Exhausted(Exception):
    """The stored runs of one solver on one task are used up."""


class _Shelf(Generic[S]):
    """Hands out each stored run once, and keeps runs on one instance together where it can."""

    def __init__(self, stored: Sequence[tuple[Job[S], Outcome]]) -> None:
        self._unused: dict[str, list[tuple[Job[S], Outcome]]] = {}
        self._stand_ins: dict[tuple[str, int], int] = {}
        for job, outcome in stored:
            self._unused.setdefault(job.task, []).append((job, outcome))

    def measure(self, jobs: Sequence[Job[S]]) -> list[Outcome]:
        return [self._take(job) for job in jobs]

    def _take(self, job: Job[S]) -> Outcome:
        unused = self._unused.get(job.task, [])
        seeds = {made.seed: i for i, (made, _) in enumerate(unused) if made.solver == job.solver}
        if not seeds:
            raise _Exhausted
        wanted = self._stand_ins.get((job.task, job.seed), job.seed)
        made, outcome = unused.pop(seeds.get(wanted, min(seeds.values())))
        self._stand_ins[job.task, job.seed] = made.seed
        return outcome
