"""`rsi.Pool` and `rsi.judge`: the gate for solvers that are plain functions."""

import random
from collections.abc import Callable, Sequence
from typing import Any, Literal

from rsi.errors import TaskError, UsageError
from rsi.stats.gate import gate
from rsi.stats.plan import Job, Outcome, follow
from rsi.stats.pool import Readings, Summary
from rsi.stats.rule import Rule
from rsi.stats.verdict import Verdict

Runner = Callable[[str, int], float | tuple[float, float]]
"""(task, seed) -> score, or (score, cost). Higher scores are better."""

LARGEST = 1e50
VERDICTS_PER_READING = 8


class Pool:
    """The incumbent's runs, which any number of candidates can be judged against."""

    def __init__(self, run: Runner, tasks: Sequence[str], seed: int = 0) -> None:
        self._readings = Readings(run, tasks)
        self._rng = random.Random(seed)
        self._verdicts_left = VERDICTS_PER_READING

    def fill(self, per_task: int) -> None:
        """Take one reading of `per_task` runs on every task."""
        if not hasattr(per_task, "__index__") or per_task < 0:
            raise UsageError(f"cannot make {per_task!r} runs per task; give a whole number")
        follow(self._readings.read(per_task, self._rng.getrandbits(63)), _measure)
        self._verdicts_left = VERDICTS_PER_READING

    def summary(self) -> Summary | None:
        return self._readings.summary()

    def _judge(self, run: Runner, rule: Rule, **options: Any) -> Verdict:
        # A pool that was unlucky flatters every candidate, and shows it by keeping them.
        if self._verdicts_left == 0:
            self.fill(rule.reading_per_task(len(self._readings.tasks)))
        plan = gate(run, self._readings, rule, self._rng.getrandbits(63), **options)
        verdict = follow(plan, _measure)
        self._verdicts_left = 0 if verdict.kept else self._verdicts_left - 1
        return verdict


def judge(
    run: Runner,
    pool: Pool,
    *,
    rule: Literal["sequential", "two-look"] = "sequential",
    older: Sequence[str] = (),
    best: Runner | None = None,
    budget: int | None = None,
    **options: Any,
) -> Verdict:
    """Is `run` smarter than the pool's solver, or as good and cheaper? `options` are `Rule`'s."""
    return pool._judge(run, Rule(rule, **options), older=older, best=best, budget=budget)


def as_outcome(result: Any, task: str) -> Outcome:
    """A run's result, which must be a finite score, or a score and a cost of zero or more."""
    try:
        if isinstance(result, tuple | list):
            score, cost = map(float, result)
            if abs(score) < LARGEST and 0 <= cost < LARGEST:
                return Outcome(score, cost, usd=cost)
        elif abs(score := float(result)) < LARGEST:
            return Outcome(score)
    except (TypeError, ValueError, OverflowError):
        pass
    raise TaskError(
        f"a run on task {task!r} gave {result!r:.60}; return a finite score under {LARGEST:g}, "
        "or (score, cost) with a cost of zero or more"
    )


def _measure(jobs: Sequence[Job[Runner]]) -> list[Outcome]:
    return [as_outcome(job.solver(job.task, job.seed), job.task) for job in jobs]
