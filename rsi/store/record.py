"""The shape of results/generations.json. Scores are signed so that higher is always better."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from rsi.stats.verdict import Verdict

Interval = tuple[float, float]
CostUnit = Literal["cpu_s", "usd"]  # dollars where the solver calls a model
RoundKind = Literal["propose", "submit", "revert"]
RoundOutcome = Literal[
    "kept",
    "rolled-back",
    "held",  # it passed the gate under NO_KEEP
    "not-ready",  # nothing got past ready_guard
    "waiting",  # a candidate is ready, and the round's budget did not reach a verdict
    "reverted",
    "failed",
    "abandoned",  # interrupted, and then overtaken by other tasks or by the operator
]

_FIELD_SETS: dict[frozenset[str], set[str]] = {}


def number_of(tag: str) -> int:
    return int(tag[1:])


class Entry(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, json_schema_serialization_defaults_required=True
    )

    def model_post_init(self, _: object) -> None:
        """Equal sets of field names are shared, for they take a third of a long record's memory."""
        names = self.__pydantic_fields_set__
        shared = _FIELD_SETS.setdefault(frozenset(names), names)
        object.__setattr__(self, "__pydantic_fields_set__", shared)


class Reading(Entry):
    round: int
    runs: int
    score: float
    interval: Interval | None
    cost_per_task: float
    cost_unit: CostUnit = "cpu_s"
    wall_s_per_task: float
    conditions: str = ""  # a hash of the tasks, graders and limits; scores compare only within one


class Rescore(Entry):
    """A generation beside another, on the same fresh instances, in runs that chose nothing."""

    at: datetime
    against: str
    instances: int
    score: float
    cost_per_task: float | None
    cost_unit: CostUnit = "cpu_s"
    cost_ratio: float | None = None  # over the other's cost, in these same runs
    gain: float
    interval: Interval | None
    level: float  # of the interval


class Option(Entry):
    """One change that was weighed."""

    summary: str
    chance: float  # of a keep
    gain: float
    saving: float = 0.0


class Odds(Entry):
    """The forecast that was filed before hidden scoring."""

    filed_by: Literal["proposer", "loop"]
    pick: str
    chance: float
    gain: float
    saving: float
    options: tuple[Option, ...] = ()
    discount: float = 1.0  # the share of the claim that ready_guard believed


class Resolution(Entry):
    run_sd: float
    standard_error: float
    mde: float
    second_mde: float | None
    saving_mde: float | None = None  # as a share of the incumbent's cost
    even_odds: float | None = None  # the true gain that is kept half of the time
    false_keep: float | None = None


class Claim(Entry):
    """What practice made of the working line, shrunk for selection."""

    gain: float
    error: float
    saving: float
    paired_sd: float | None = None  # of one instance's difference from the incumbent


class Intervention(Entry):
    kind: Literal["flag", "steer", "settings", "submit", "revert"]
    detail: str


class Generation(Entry):
    tag: str
    commit: str | None = None
    tree: str
    parent: str | None = None
    kind: Literal["initial", "smarter", "cheaper", "both", "revert"]
    at: datetime
    round: int | None = None
    restores: str | None = None  # the generation whose files a revert brought back
    changes: tuple[str, ...] = ()
    gain: float | None = None
    t: float | None = None
    interval: Interval | None = None
    cost_ratio: float | None = None
    odds: Odds | None = None
    decided_rounds: int = 0  # verdicts since the last generation, this one's included
    unassisted: bool | None = None
    method: tuple[str, ...] = ()  # the parts of the method that its rounds used
    cost_per_task: float | None = None
    cost_unit: CostUnit = "cpu_s"
    wall_s_per_task: float | None = None
    readings: tuple[Reading, ...] = ()
    rescores: tuple[Rescore, ...] = ()

    @property
    def number(self) -> int:
        return number_of(self.tag)

    @property
    def next_tag(self) -> str:
        return f"v{self.number + 1}"


class Candidate(Entry):
    tree: str
    ref: str
    changes: tuple[str, ...]
    odds: Odds
    proposals: tuple[int, ...] = ()  # the numbers of those that it was made of
    method: tuple[str, ...] = ()  # the parts of the method that went into its changes


class Round(Entry):
    number: int
    kind: RoundKind
    outcome: RoundOutcome
    reason: str
    incumbent: str
    generation: str | None  # the one that it made
    started: datetime
    seconds: float
    runs: int
    usd: float
    cap: str | None  # the spend cap that it reached
    proposals: dict[str, int]  # by their fate when the round ended
    interventions: tuple[Intervention, ...]
    resolution: Resolution | None
    candidate: Candidate | None
    verdict: Verdict | None
    claim: Claim | None = None  # None if practice ended without a working line
    limit: str | None = None  # the limit on runs or minutes that cut it short
    lesson: Literal["model", "loop"] | None = None  # who distilled its lesson, if it had one

    @property
    def decided(self) -> bool:
        return self.outcome in ("kept", "rolled-back", "held")


class Record(Entry):
    """The record of an rsi workspace. Lists are oldest first, and higher scores are better."""

    format: Literal[1] = 1
    incumbent: str
    total: Rescore | None  # the incumbent against v0
    usd: float
    cost_unit: CostUnit = "cpu_s"
    resolution: Resolution | None
    generations: tuple[Generation, ...]
    rounds: tuple[Round, ...]
