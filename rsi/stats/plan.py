"""How the statistics ask for runs without making them.

A plan yields a batch of jobs, is sent their outcomes in the same order, and in the end returns
its result. It hears nothing until a whole batch is back, so fast runs cannot outvote slow ones.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

S = TypeVar("S")
"""A solver. To the statistics it is an opaque value."""

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Job(Generic[S]):
    """One run to make. The same task and seed always name the same instance."""

    solver: S
    task: str
    seed: int


class Outcome(NamedTuple):
    """What one run gave."""

    score: float  # higher is better
    cost: float | None = None  # dollars where the solver uses a model, else CPU seconds
    failed: bool = False  # crashed, overran a limit, or gave an invalid answer
    usd: float = 0.0


Plan = Generator[list[Job[S]], list[Outcome], T]
Measure = Callable[[Sequence[Job[S]]], list[Outcome]]


def follow(plan: Plan[S, T], measure: Measure[S]) -> T:
    """Make the runs that a plan asks for, and return its result."""
    outcomes = None
    while True:
        try:
            jobs = next(plan) if outcomes is None else plan.send(outcomes)
        except StopIteration as end:
            result: T = end.value
            return result
        outcomes = measure(jobs)
