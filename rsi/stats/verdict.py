"""What the gate decided, and on what evidence. `dataclasses.asdict` makes it JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["smarter", "cheaper", "both"]
Stage = Literal["budget", "screen", "first look", "second look", "cost", "against best", "guards"]

LEVEL = 0.90
"""How often a verdict's interval holds the true gain, over all verdicts, kept or not."""


@dataclass(frozen=True, slots=True)
class Look:
    """The evidence at one moment. The boundaries are gains; None where there is none.

    The gain is over the incumbent, except at the stage "against best".
    """

    stage: Stage
    runs: int  # made by this gate so far, the incumbent's included
    gain: float
    error: float
    keep_above: float | None
    refuse_below: float | None


@dataclass(frozen=True, slots=True)
class Terms:
    """What the gate was told besides its rule. With the stored runs, enough to replay it."""

    seed: int
    budget: int
    gain: float = 0.0  # this and the next two are what practice expected
    saving: float | None = None
    paired_sd: float | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    kept: bool
    kind: Kind | None  # None unless kept
    gain: float  # over the incumbent; flattering if kept, since luck helped to keep it
    t: float
    interval: tuple[float, float]
    cost_ratio: float | None  # the candidate's over the incumbent's, if measured interleaved
    reason: str  # a clause with its numbers; names no task, since the proposer may read it
    stage: Stage  # where it was decided; "budget" if it was not, for want of runs
    runs: int  # all that the gate made: any solver, any set
    by_task: Mapping[str, float] = field(default_factory=dict)
    looks: tuple[Look, ...] = ()
    margin: float | None = None  # the loss of quality that a cheaper keep had to rule out
    level: float = LEVEL
    paired_sd: float | None = None  # of the two solvers' difference on one instance, as measured
    terms: Terms | None = None
