"""[tasks]: what the solver is scored on."""

import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from rsi.settings.table import Table

Kind = Literal["suite", "metric", "data", "openevolve"]

GRADINGS = ("exact", "numeric", "regex")
_KEYS: dict[Kind, str] = {
    "suite": "files",
    "metric": "statement direction failure_score extract",
    "data": "statement direction failure_score extract inputs expected grading tolerance",
    "openevolve": "statement failure_score program features arguments",
}


class TaskSettings(Table):
    """One of `suite`, `metric`, `data` and `openevolve` says where scores come from."""

    suite: str = Field(
        "tasks.py", description="A Python file that defines `TASKS`, or a built-in suite's name."
    )
    files: tuple[str, ...] | None = Field(
        None,
        description="Patterns for the data files that the suite reads; by default, rsi finds them.",
    )
    metric: str | None = Field(
        None,
        pattern=r"\S",
        description="In place of a suite: the name of a number that `[solver] command` prints.",
    )
    data: str | None = Field(
        None, description="In place of a suite: a CSV or JSON Lines file of examples."
    )
    openevolve: str | None = Field(
        None, description="In place of a suite: an OpenEvolve evaluator, a file of `evaluator/`."
    )
    statement: str = Field("", description="What the proposer should know of the problem.")
    direction: Literal["max", "min"] = Field(
        "max", description="Whether a higher or a lower score is better."
    )
    failure_score: float | None = Field(
        None, description='The score of a failed run; 0 by default, and required with `"min"`.'
    )
    extract: str | None = Field(
        None,
        description="A regular expression whose last match, or its group, is the metric in the "
        "output, or the part of an answer that is graded.",
    )
    inputs: tuple[str, ...] | None = Field(
        None, min_length=1, description="The columns of `data` that the solver receives."
    )
    expected: str | None = Field(
        None, description="The column of `data` that holds the right answer."
    )
    grading: str = Field(
        "exact",
        description="`exact`, `numeric`, `regex`, or a Python file that defines "
        "`grade(example, answer, expected)`.",
    )
    tolerance: float = Field(
        1e-6, ge=0, description="How far a numeric answer may be off, as a share of the right one."
    )
    program: str = Field(
        "initial_program.py",
        description="The solver's file whose path the OpenEvolve evaluator is given.",
    )
    features: tuple[str, ...] = Field(
        (), description="Metrics left out of the mean that stands in for `combined_score`."
    )
    arguments: dict[str, object] = Field(
        {}, description="Keyword arguments for the OpenEvolve evaluator's `evaluate`."
    )

    @property
    def kind(self) -> Kind:
        return next((kind for kind in _KEYS if kind in self._given), "suite")

    @property
    def _given(self) -> set[str]:
        return set(self.model_dump(exclude_defaults=True))

    @field_validator("extract")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            groups = re.compile(pattern or "").groups
        except re.error as error:
            raise ValueError(f"it is not a regular expression: {error}") from None
        if groups > 1:
            raise ValueError("put one group around the wanted part; write others as (?:...)")
        return pattern

    @field_validator("grading")
    @classmethod
    def _names_a_grader(cls, grading: str) -> str:
        if grading not in GRADINGS and not grading.endswith(".py"):
            raise ValueError(f"choose {', '.join(GRADINGS)} or a .py file")
        return grading

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [kind for kind in _KEYS if kind in self.model_fields_set and getattr(self, kind)]
        if len(kinds) > 1:
            raise ValueError(f"set {kinds[0]} or {kinds[1]}, not both")
        for key in sorted(self._given - {self.kind, *_KEYS[self.kind].split()}):
            homes = " or ".join(kind for kind, keys in _KEYS.items() if key in keys.split())
            raise ValueError(f"{key} goes with {homes}, not with {self.kind}; remove it")
        if self.direction == "min" and self.failure_score is None:
            raise ValueError(
                "a crash would score 0 and win; set failure_score above any real score"
            )
        return self
