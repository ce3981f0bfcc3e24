"""`rsi.climb`: one round's practice and gate, on any solver that can be scored."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Generic

from rsi.errors import UsageError
from rsi.stats.budget import fewest_runs, split_budget
from rsi.stats.gate import gate
from rsi.stats.judge import as_outcome
from rsi.stats.plan import Job, Outcome, S, follow
from rsi.stats.pool import Readings
from rsi.stats.practice import Practice
from rsi.stats.readiness import assess
from rsi.stats.rig import Rig, Standing
from rsi.stats.rule import Rule
from rsi.stats.total import side_by_side
from rsi.stats.verdict import Verdict

Run = Callable[[S, str, int], float | tuple[float, float]]
"""(solver, task, seed) -> score, or (score, cost). Higher scores are better."""

ANY_TASK = "any task"
COVERING = 0.1  # the most of a budget that goes to giving every task its own hidden runs
LONG_SHOT = Rule(false_keep=0.02)  # for a vague claim, which no later round can firm up


@dataclass(frozen=True)
class Climb(Generic[S]):
    generations: tuple[S, ...]  # the start, then the line if the gate kept it
    gain: float  # of the last over the first, from runs that chose nothing
    interval: tuple[float, float] | None
    reason: str
    verdict: Verdict | None  # None if nothing was sent to the gate
    proposals: tuple[Standing[S], ...]  # what became of each, in the order that it was settled
    spent: float


def climb(
    start: S,
    propose: Callable[[S], S | None],
    run: Run[S],
    tasks: Sequence[str],
    *,
    budget: float,
    proposal_cost: float = 0,
    merge: Callable[[S, S], S | None] | None = None,
    seed: int = 0,
) -> Climb[S]:
    """Improve `start` within a budget of runs, of which each proposal takes `proposal_cost`.

    `propose(parent)` gives a changed solver, or None if it failed. `merge(base, proposal)` gives
    the base with that proposal's change, or None on a conflict. Without it, proposals are raced
    one at a time.
    """
    rule, pool = Rule(), Readings(start, tasks)
    for name, value in (("budget", budget), ("proposal_cost", proposal_cost)):
        if not (isinstance(value, Real) and 0 <= value < math.inf):
            raise UsageError(f"{name} is {value!r}; give a number of runs, zero or more")
    meter = _Meter(propose, run, pool.tasks, proposal_cost)
    fewest = fewest_runs(rule, len(pool.tasks))
    if fewest > budget / 2 or fewest - fewest_runs(rule, 1) > COVERING * budget:
        pool = Readings(start, [ANY_TASK])
    split = split_budget(budget, rule, len(pool.tasks))
    settled: list[Standing[S]] = []

    def unchanged(reason: str, verdict: Verdict | None = None) -> Climb[S]:
        return Climb((start,), 0.0, (0.0, 0.0), reason, verdict, tuple(settled), meter.spent)

    practice = Practice(start, meter.tasks)
    rig = Rig(
        propose=meter.propose,
        measure=meter.measure,
        runs_left=lambda: split.practice + split.spare(practice.claim()) - meter.spent,
        price=lambda: proposal_cost,
        merge=merge,
        observe=settled.append,
    )
    practice.run(rig, seed)
    if not meter.asked:
        return unchanged(f"a budget of {budget:g} runs is too small to try a proposal")
    if (claim := practice.claim()) is None:
        return unchanged("no proposal earned a place in the working line")

    follow(pool.read(split.reading_per_task, seed), meter.measure)
    runs = int(budget - meter.spent) - 2 * split.total_per_task * len(pool.tasks)
    if not assess(claim, pool, rule, runs).ready:
        if not (if_sure := assess(replace(claim, error=0.0), pool, rule, runs)).ready:
            return unchanged(if_sure.reason)
        rule = LONG_SHOT
    plan = gate(practice.line, pool, rule, seed, expected=claim, budget=runs)
    if not (verdict := follow(plan, meter.measure)).kept:
        return unchanged(verdict.reason, verdict)

    generations = (start, practice.line)
    per_task = split.final_total(budget - meter.spent, len(pool.tasks))
    total = follow(side_by_side(generations, pool.tasks, per_task, seed), meter.measure)[1]
    return Climb(
        generations, total.gain, total.interval, verdict.reason, verdict, (*settled,), meter.spent
    )


@dataclass
class _Meter(Generic[S]):
    """The caller's functions, and what has been spent on them."""

    _propose: Callable[[S], S | None]
    _run: Run[S]
    tasks: Sequence[str]
    price: float
    _runs: int = field(default=0, init=False)
    _proposals: int = field(default=0, init=False)

    @property
    def spent(self) -> float:
        return self._runs + self._proposals * self.price

    @property
    def asked(self) -> bool:
        return self._proposals > 0

    def propose(self, parent: S, on_trial: Sequence[Standing[S]]) -> S | None:
        self._proposals += 1
        return self._propose(parent)

    def measure(self, jobs: Sequence[Job[S]]) -> list[Outcome]:
        self._runs += len(jobs)
        return [self._score(job) for job in jobs]

    def _score(self, job: Job[S]) -> Outcome:
        # Where the budget cannot cover every task, the seed draws one, so all still weigh the same.
        task = self.tasks[job.seed % len(self.tasks)] if job.task is ANY_TASK else job.task
        return as_outcome(self._run(job.solver, task, job.seed), task)
