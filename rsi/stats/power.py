"""What a rule would do: on simulated runs with a pool's noise, or on a past gate's stored runs.

Both drive the gate itself, guards included, so neither can drift from what it does.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Generic

import numpy as np

from rsi.stats.gate import gate
from rsi.stats.plan import Job, Outcome, S, follow
from rsi.stats.pool import READINGS_KEPT, Readings, Run
from rsi.stats.rule import Rule, measured, paired_noise
from rsi.stats.verdict import Terms, Verdict

Stored = Sequence[tuple[Job[S], Outcome]]

FEWEST_TRIALS = 10
WORK = 500
"""For each trial asked for, the simulated runs after which no further trial starts."""


@dataclass(frozen=True, slots=True)
class Prospect:
    """How gates end. A chance's standard error is at most 0.5 / sqrt(trials)."""

    kept: float
    undecided: float  # the budget ran out
    runs: float
    trials: int  # 0 if nothing was simulated

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], *, simulated: bool = True) -> "Prospect":
        return cls(
            kept=fmean(verdict.kept for verdict in verdicts),
            undecided=fmean(verdict.stage == "budget" for verdict in verdicts),
            runs=fmean(verdict.runs for verdict in verdicts),
            trials=len(verdicts) if simulated else 0,
        )


def power(
    pool: Readings[Any],
    rule: Rule,
    gain: float,
    *,
    paired_sd: float | None = None,
    n_older: int = 0,
    budget: int | None = None,
    trials: int = 300,
) -> Prospect:
    """The next round's gate for this true gain, with normal noise of each task's sd.

    Each trial draws the pool's scores anew, since the luck of this one cannot be known.
    """
    older = [f"{'+' * max(map(len, pool.tasks))} {i}" for i in range(n_older)]  # no hidden name
    verdicts: list[Verdict] = []
    for seed in _seeds(verdicts, trials, len(pool.tasks)):
        world = _World(pool, paired_sd, random.Random(seed))
        past = [[world.again(run) for run in reading] for reading in pool.readings]
        fresh: Readings[float | None] = Readings(None, pool.tasks, sizes=pool.sizes)
        fresh.readings = list(past[1 - READINGS_KEPT :])
        follow(fresh.read(rule.reading_per_task(len(pool.tasks)), ~seed), world.measure)
        plan = gate(gain, fresh, rule, seed, older=older, budget=budget)
        verdicts.append(follow(plan, world.measure))
    return Prospect.of(verdicts)


@dataclass(frozen=True)
class PastGate(Generic[S]):
    """A gate that was run, with its pool as that stood before."""

    candidate: S
    pool: Readings[S]
    older: Sequence[str]
    best: S | None
    stored: Stored[S]
    verdict: Verdict
    terms: Terms

    def replay(self, rule: Rule, trials: int = 40) -> Prospect:
        """Exact if the stored runs are enough. If not, the rest are simulated, many times over."""
        verdicts: list[Verdict] = []
        for seed in _seeds(verdicts, trials, len(self.pool.tasks)):
            shelf = _Shelf(self, random.Random(seed))
            plan = gate(
                self.candidate,
                Readings(self.pool.solver, self.pool.tasks, self.pool.readings, self.pool.sizes),
                rule,
                self.terms.seed,
                older=self.older,
                best=self.best,
                expected=self.terms,
                budget=self.terms.budget,
            )
            verdicts.append(follow(plan, shelf.measure))
            if not shelf.ran_out:
                return Prospect.of(verdicts, simulated=False)
        return Prospect.of(verdicts)

    def outcomes_like(self, solver: S) -> dict[str | None, list[Outcome]]:
        """By task, and all under None. The pool's count too, unless the candidate has its own."""
        real = [(made.task, out) for made, out in self.stored if made.solver == solver]
        if not (solver == self.candidate and real):
            real += [(run.task, run.outcome) for run in self.pool.runs]
        found: dict[str | None, list[Outcome]] = {None: [out for _, out in real]}
        for task, out in real:
            found.setdefault(task, []).append(out)
        return found


def _seeds(verdicts: Sequence[Verdict], trials: int, n_tasks: int) -> Iterator[int]:
    """Fewer trials where each is long, so that 200 tasks take no longer than 12."""
    work = 0
    for seed in range(trials):
        if seed >= FEWEST_TRIALS and work > WORK * trials:
            return
        yield seed
        work += verdicts[-1].runs + 10 * (len(verdicts[-1].by_task) or n_tasks)


class _World:
    """Scores like a pool's. The incumbent is None, and a candidate is its true gain."""

    def __init__(self, pool: Readings[Any], paired_sd: float | None, rng: random.Random) -> None:
        spread = measured(pool)
        self._run_sd, self._rng = spread.run_sd, rng
        self._left, self.correlation = paired_noise(self._run_sd, paired_sd)
        self._sds = dict(zip(pool.tasks, np.sqrt(spread.variances).tolist(), strict=True))
        self.levels = dict(zip(pool.tasks, spread.means.tolist(), strict=True))
        self.known: dict[tuple[str, int], float] = {}  # the incumbent's scores

    def again(self, run: Run) -> Run:
        return Run(run.task, run.seed, Outcome(self.score(None, run.task, run.seed)))

    def measure(self, jobs: Sequence[Job[float | None]]) -> list[Outcome]:
        return [Outcome(self.score(job.solver, job.task, job.seed)) for job in jobs]

    def score(self, gain: float | None, task: str, seed: int) -> float:
        level, sd = self.levels.get(task, 0.0), self._sds.get(task, self._run_sd)
        if (task, seed) not in self.known:
            self.known[task, seed] = self._rng.gauss(level, sd)
        theirs = self.known[task, seed]
        if gain is None:
            return theirs
        own = self._left * (sd / self._run_sd if sd else 1)
        return self._rng.gauss(level + gain + self.correlation * (theirs - level), own)


class _Shelf(Generic[S]):
    """Hands out each stored run once, then simulated ones at a gain that the evidence allows."""

    def __init__(self, past: PastGate[S], rng: random.Random) -> None:
        self.ran_out = False
        self._past, self._rng = past, rng
        verdict = past.verdict
        paired_sd = past.terms.paired_sd if verdict.paired_sd is None else verdict.paired_sd
        self._gain = rng.gauss(verdict.gain, verdict.looks[-1].error if verdict.looks else 0)
        self._world = world = _World(past.pool, paired_sd, rng)
        world.known |= {run[:2]: run.outcome.score for run in past.pool.runs}
        self._unused: dict[tuple[S, str], dict[int, Outcome]] = {}
        for job, outcome in past.stored:
            self._unused.setdefault((job.solver, job.task), {})[job.seed] = outcome
            if job.solver == past.pool.solver:
                world.known[job.task, job.seed] = outcome.score
                world.levels.setdefault(job.task, outcome.score)
        self._stand_ins: dict[tuple[str, int], int] = {}
        self._real: dict[S, dict[str | None, list[Outcome]]] = {}

    def measure(self, jobs: Sequence[Job[S]]) -> list[Outcome]:
        return [self._take(job) or self._simulate(job) for job in jobs]

    def _take(self, job: Job[S]) -> Outcome | None:
        """Where this very run was not made, another of its task stands in."""
        if not (unused := self._unused.get((job.solver, job.task))):
            return None
        wanted, known = (job.task, job.seed), self._world.known
        seed = self._stand_ins.get(wanted, job.seed)
        self._stand_ins[wanted] = seed = seed if seed in unused else next(iter(unused))
        outcome = unused.pop(seed)
        if (job.task, seed) not in known:
            return outcome
        # Moved by the instances' difference in luck, so that pairing still removes it.
        luck = known.setdefault(wanted, known[job.task, seed]) - known[job.task, seed]
        return outcome._replace(score=outcome.score + self._world.correlation * luck)

    def _simulate(self, job: Job[S]) -> Outcome:
        """Its cost is that of one of the solver's real runs, on the same task if there is one."""
        self.ran_out, past = True, self._past
        ours = job.solver == past.candidate
        if job.solver not in self._real:
            self._real[job.solver] = past.outcomes_like(job.solver)
        real = self._real[job.solver]
        score = self._world.score(self._gain if ours else None, job.task, job.seed)
        return self._rng.choice(real.get(job.task) or real[None])._replace(score=score)
