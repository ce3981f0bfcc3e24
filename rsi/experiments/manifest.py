"""What every manifest states. A harness adds its arms, and any keys of its own."""

import os
import re
import unicodedata
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    field_validator,
    model_validator,
)

from rsi.settings.solver import SolverModel
from rsi.settings.table import Table
from rsi.stats.claim import Cluster

STATEMENTS = (
    "hypothesis",
    "operational_definition",
    "alternative_explanation",
    "control",
    "success_criterion",
    "failure_criterion",
    "next_decision",
)
MOST_UNITS = 100_000
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
NAME_RULE = "use up to 60 letters, digits, hyphens and underscores, with a letter or digit first"


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def _checked_name(text: str) -> str:
    if not is_name(text):
        raise ValueError(f"for a name, {NAME_RULE}")
    return text


def _as_one_line(text: str) -> str:
    """So that an editor's own way of saving it is no change."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


Name = Annotated[str, AfterValidator(_checked_name)]
Statement = Annotated[str, Field(max_length=10_000), AfterValidator(_as_one_line)]


class PinnedModel(SolverModel):
    @model_validator(mode="after")
    def _is_pinned(self) -> Self:
        if self.model is None or self.model.endswith("latest"):
            raise ValueError('pin it to one version, with model = "..."')
        return self

    def anchored_at(self, folder: Path) -> Self:
        path = folder / self.name
        is_file = self.kind == "local" and os.path.exists(path)  # noqa: PTH110 (it never raises)
        return self.model_copy(update={"model": str(path)}) if is_file else self


class Arm(Table):
    """The first in a manifest is the control, and every other is compared with it."""

    secondary: bool = Field(
        False, description="Report it, but leave it out of the gate and the overall verdict."
    )


class Sample(Table):
    instances: int = Field(gt=0, le=MOST_UNITS, description="Fresh instances of each task.")
    repeats: int = Field(1, gt=0, le=1000, description="Times that each instance is put to an arm.")
    usd: NonNegativeFloat = Field(0, description="Dollars authorised, over all amendments.")


class PilotGate(Table):
    pairs: int = Field(gt=0, description="The fewest valid pairs.")
    median_effect: float | None = Field(None, description="The least median effect.")
    usd_per_pair: NonNegativeFloat | None = Field(
        None, description="The most that the pilot may have cost for each valid pair."
    )


class Expected(Table):
    """Guesses that only the power estimate uses."""

    effect: float = Field(description="The effect, if the hypothesis is right.")
    pair_sd: float = Field(
        ge=1e-12, le=1e12, description="The spread of one pair's effect within a task."
    )
    task_sd: float = Field(0, ge=0, le=1e12, description="The spread of the tasks' mean effects.")
    valid_share: float = Field(1, gt=0, le=1, description="The share of pairs that will be valid.")


class Manifest(Table):
    harness: str = Field(description="The kind of experiment.")
    hypothesis: Statement = Field(description="The claim.")
    operational_definition: Statement = Field(description="How the claim is measured.")
    alternative_explanation: Statement = Field(description="What else could give the effect.")
    control: Statement = Field(description="What rules that out.")
    success_criterion: Statement = Field(description="What would support the claim.")
    failure_criterion: Statement = Field(description="What would reject it.")
    next_decision: Statement = Field(description="What will be done after each verdict.")
    metric: str = Field(description="One of the harness's metrics.")
    smallest_effect: PositiveFloat = Field(description="The smallest effect that matters.")
    cluster: Cluster = Field("task", description="What the interval treats as independent.")
    models: dict[Name, PinnedModel] = Field({}, description="Each as `[models.NAME]`.")
    expected: Expected
    pilot: Sample
    gate: PilotGate
    full: Sample

    @field_validator(*STATEMENTS)
    @classmethod
    def _says_something(cls, statement: str) -> str:
        if not statement:
            raise ValueError("it is empty; state it in a sentence")
        return statement


class ModelManifest(Manifest):
    """For an experiment whose subjects are the pinned models themselves."""

    models: dict[Name, PinnedModel] = Field(min_length=1, description="Each as `[models.NAME]`.")
    workers: int = Field(1, gt=0, le=64, description="Units at a time.")
