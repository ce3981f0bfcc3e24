"""`rsi.climb`: one round's practice and gate, on any solver that can be scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

from rsi.stats.budget import split_budget
from rsi.stats.gate import gate
from rsi.stats.plan import Job, Outcome, S, follow
from rsi.stats.pool import Readings
from rsi.stats.practice import Practice
from rsi.stats.readiness import assess
from rsi.stats.rig import Rig, Standing
from rsi.stats.rule import Rule
from rsi.stats.total import side_by_side


@dataclass(frozen=True)
class Climb(Generic[S]):
    generations: tuple[S, ...]
    gain: float
    interval: tuple[float, float] | None


def climb(
    start: S,
    propose: Callable[[S], S],
    run: Callable[[S, str, int], float],
    tasks: Sequence[str],
    *,
    budget: float,
    proposal_cost: float = 0,
    merge: Callable[[S, S], S | None] | None = None,
    seed: int = 0,
) -> Climb[S]:
    """Improve `start` within a budget of runs."""
    spent = 0.0

    def measure(jobs: Sequence[Job[S]]) -> list[Outcome]:
        nonlocal spent
        spent += len(jobs)
        return [Outcome(run(job.solver, job.task, job.seed)) for job in jobs]

    def ask(parent: S, on_trial: Sequence[Standing[S]]) -> S:
        nonlocal spent
        spent += proposal_cost
        return propose(parent)

    rule, pool, practice = Rule(), Readings(start, tasks), Practice(start, tasks)
    split = split_budget(budget, rule, len(tasks))
    practice.run(
        Rig(ask, measure, lambda: split.practice - spent, lambda: proposal_cost, merge), seed
    )
    follow(pool.read(split.reading_per_task, seed), measure)
    if assess(practice.claim(), pool, rule).ready:
        if follow(gate(practice.line, pool, rule, seed, budget=split.gate), measure).kept:
            plan = side_by_side([start, practice.line], tasks, split.total_per_task, seed)
            total = follow(plan, measure)[1]
            return Climb((start, practice.line), total.gain, total.interval)
    return Climb((start,), 0.0, (0.0, 0.0))
