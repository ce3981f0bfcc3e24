"""The shape of results/experiments/NAME.json. A positive effect is one that the claim predicts."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field, JsonValue

from rsi.stats.claim import Summary, Verdict
from rsi.store.record import Entry

StageName = Literal["pilot", "full"]


class Unit(Entry):
    """One instance, put once to every arm. Units that differ only in `repeat` are one sample."""

    task: str
    seed: int
    repeat: int = 0
    model: str | None = None  # its name in the manifest


class Observation(Entry):
    """What one arm did in one unit."""

    unit: Unit
    arm: str
    value: float | None = None
    excluded: str | None = None  # why it can form no pair; the report counts equal reasons
    delivered: bool = True  # whether what sets this arm apart was seen to reach its subject
    facts: dict[str, JsonValue] = Field(default_factory=dict)


class Finding(Entry):
    """One comparison of two arms, in one stage."""

    comparison: str
    secondary: bool  # it bears on neither the gate nor the experiment's verdict
    summary: Summary | None  # None if no pair was formed
    lost: dict[str, int]  # units that formed no pair, by reason
    undelivered: int  # those of them in which the treatment never arrived
    doubt: str | None  # why the effect cannot be put down to the treatment
    verdict: Verdict | None = None  # set in the last stage that was reached
    reason: str = ""


class Section(Entry):
    """A further table of the report. All of it is plain text."""

    title: str
    text: str = ""
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()


class Stage(Entry):
    name: StageName
    planned: int  # units
    done: int
    calls: int
    usd: float
    findings: tuple[Finding, ...]
    sections: tuple[Section, ...]
    observations: tuple[Observation, ...]


class Check(Entry):
    """One condition of the pilot's gate."""

    passed: bool
    text: str


class Outcome(Entry):
    at: datetime
    verdict: Verdict | None  # None while it runs, and if it was interrupted
    reason: str
    stages: tuple[Stage, ...]
    gate: tuple[Check, ...] = ()


class Workload(Entry):
    calls: int = 0
    runs: int = 0
    usd: float = 0.0


class Plan(Entry):
    pilot: Workload
    full: Workload
    supports: float  # the chance of SUPPORTED at the expected effect, once past the gate
    rejects: float  # and of REJECTED when there is no effect


class Retraction(Entry):
    at: datetime
    reason: str


class Version(Entry):
    """The manifest as it was frozen or amended, and what came of it."""

    amendment: int  # 0 as first frozen
    series: int  # the amendment that drew its instances
    at: datetime
    reason: str | None
    changes: tuple[str, ...]
    commit: str
    hashes: dict[str, str]
    manifest: dict[str, Any]
    effect: str  # what is measured, in words
    relative: bool  # whether effects are shares of the control's value
    plan: Plan
    outcome: Outcome | None = None
    retraction: Retraction | None = None


class Experiment(Entry):
    """The fields above `versions` speak of the newest one, but `usd` is what all have spent."""

    format: Literal[1] = 1
    name: str
    hypothesis: str
    smallest_effect: float
    verdict: Verdict | None  # None until it has run to an end
    reason: str
    withdrawn: bool
    findings: tuple[Finding, ...]  # of the last stage that was reached
    usd: float
    versions: tuple[Version, ...]  # oldest first
