"""What paired observations say about a claim. It loads without scipy, for the reading commands."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["SUPPORTED", "REJECTED", "INCONCLUSIVE", "INCONCLUSIVE-STOPPED"]

Scale = Literal["gain", "loss", "reduction"]
"""A pair's effect: treated less control, control less treated, or that as a share of control."""

Cluster = Literal["task", "instance"]
"""What counts as independent: the interval covers new tasks, or new instances of these."""


@dataclass(frozen=True)
class Summary:
    pairs: int  # instances, however often each was repeated
    tasks: int
    control: float  # mean values; here and in `effect`, every task weighs the same
    treated: float
    effect: float
    interval: tuple[float, float] | None  # None if there is only one cluster
    median: float
    ahead: int  # pairs with a positive effect
    behind: int
    p: float  # of the exact two-sided sign test over pairs
    by_task: dict[str, float]


def verdict_of(interval: tuple[float, float] | None, smallest_effect: float) -> Verdict:
    if interval is None:
        return "INCONCLUSIVE"
    if interval[0] >= smallest_effect:
        return "SUPPORTED"
    return "REJECTED" if interval[1] < smallest_effect else "INCONCLUSIVE"


def joint(verdicts: Iterable[Verdict]) -> Verdict:
    """All must agree, so several comparisons need no correction (an intersection-union test)."""
    first, *others = set(verdicts)
    return "INCONCLUSIVE" if others else first
