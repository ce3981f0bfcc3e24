"""What practice needs from whoever runs it, and what it tells them in return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal

from rsi.stats.plan import Measure, S
from rsi.stats.pool import Sizes

Fate = Literal["on trial", "folded", "dropped", "near miss", "conflicted", "crashed", "no effect"]


@dataclass(frozen=True)
class Standing(Generic[S]):
    """Where one proposal stands, and its estimated effect on the working line."""

    proposal: S  # the very value that `propose` returned
    fate: Fate
    gain: float  # shrunk towards what proposals usually do
    error: float
    saving: float  # the share of the cost that it clearly saves; 0 if none
    runs: int


class RanDry(Exception):
    """Raised by `propose`: no more proposals this round, so settle those on trial and end."""


@dataclass(frozen=True)
class Rig(Generic[S]):
    """The outside world, as one round of practice sees it."""

    propose: Callable[[S, Sequence[Standing[S]]], S | None]  # (parent, on trial); None if it failed
    measure: Measure[S]
    runs_left: Callable[[], float]  # for practice alone, proposals' price included
    price: Callable[[], float]  # of one proposal, in runs
    merge: Callable[[S, S], S | None] | None = None  # (base, proposal); None on a conflict
    vet: Callable[[Sequence[S]], Sequence[S]] = lambda proposals: proposals  # those fit for a trial
    mix: bool = True  # False where a build is dear: each run then holds one proposal at most
    workers: int = 1
    sizes: Sizes = field(default_factory=dict)
    bulk: Callable[[S], float] = lambda solver: 0  # of two that score the same, the smaller stays
    observe: Callable[[Standing[S]], None] = lambda standing: None  # hears each fate once settled
