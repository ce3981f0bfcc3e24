"""[solver]: how to start the solver, and what it may use."""

import os
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from rsi.settings.model import ModelSettings
from rsi.settings.table import Table

DEFAULT_ENTRY = "solve.py:solve"
MOST_WORKERS = 1024
WAITING_RUNS_PER_CORE = 8
MOST_WAITING_RUNS = 32


class SolverModel(ModelSettings):
    kind: Literal["local", "openai", "anthropic"] = Field(
        "local", description="The embedded model, an OpenAI-compatible server, or Anthropic."
    )

    @property
    def name(self) -> str:
        """What the solver calls it."""
        return self.model or "embedded"


class SolverSettings(Table):
    entry: str | None = Field(
        DEFAULT_ENTRY,
        description="The Python file and function that turn an instance into an answer.",
    )
    command: tuple[str, ...] | None = Field(
        None,
        description="A program, in place of `entry`, that reads the instance on stdin and "
        "prints the answer on stdout.",
    )
    answer: Literal["json", "output"] = Field(
        "json", description="Whether `command` answers with a JSON value, or with all it prints."
    )
    build: tuple[str, ...] | None = Field(
        None, description="A program, such as a compiler, that is run once on each new solver."
    )
    build_timeout_s: float = Field(
        300, gt=0, le=10**7, description="Seconds that a build may take."
    )
    editable: tuple[str, ...] = Field(
        ("*",), description="Patterns for the solver's files that a proposal may change."
    )
    python: Path | None = Field(
        None, description="The solver's own interpreter, 3.9 or newer; by default, rsi's."
    )
    read: tuple[Path, ...] = Field(
        (), description="Further files and folders that the solver may read and execute."
    )
    devices: tuple[Path, ...] = Field(
        (), description="Character devices, or folders of them, that the solver may open."
    )
    timeout_s: float = Field(10, gt=0, le=10**7, description="Seconds that a run may take.")
    memory_mb: int = Field(
        2048, ge=64, le=10**9, description="Memory that a run's processes may hold together."
    )
    processes: int = Field(64, gt=0, le=10**6, description="Processes that a run may have at once.")
    output_mb: float = Field(
        16, gt=0, le=1024, description="How much a run may print, its answer included."
    )
    scratch_mb: float = Field(
        256, gt=0, le=10**9, description="How much a run may hold in its scratch folder."
    )
    workers: int | None = Field(
        None,
        gt=0,
        le=MOST_WORKERS,
        description="Runs at a time; by default one for each core, or eight (32 in all at most) "
        "if they wait on a model's server. On a cluster, one for each thread of its workers.",
    )
    model: SolverModel | None = Field(
        None, description="The language model that the solver may call, as `[solver.model]`."
    )
    other_models: tuple[SolverModel, ...] = Field(
        (), description="Further models that it may call, each as `[[solver.other_models]]`."
    )
    usd_per_run: float = Field(0.25, gt=0, description="The most that one run spends on models.")
    calls_per_run: int = Field(50, gt=0, description="The most model calls that one run makes.")

    @property
    def command_line(self) -> str:
        """For searching, not for a shell: nothing is quoted."""
        return " ".join(self.command or ())

    @property
    def models(self) -> tuple[SolverModel, ...]:
        return (self.model, *self.other_models) if self.model else ()

    @property
    def waits_on_a_server(self) -> bool:
        """Such runs need no core meanwhile. The embedded model needs them all."""
        return any(model.kind != "local" for model in self.models)

    @property
    def workers_here(self) -> int:
        cores = len(os.sched_getaffinity(0))
        waiting = min(WAITING_RUNS_PER_CORE * cores, MOST_WAITING_RUNS)
        return self.workers or max(cores, waiting if self.waits_on_a_server else 0)

    @property
    def cost_unit(self) -> Literal["cpu_s", "usd"]:
        return "usd" if self.model else "cpu_s"

    @field_validator("entry")
    @classmethod
    def _names_a_function(cls, entry: str | None) -> str | None:
        if entry is not None:
            file, _, function = entry.rpartition(":")
            path = PurePosixPath(file)
            inside = not path.is_absolute() and ".." not in path.parts
            if not (inside and path.suffix == ".py" and function.isidentifier()):
                raise ValueError(f'name a file in the solver and a function, as "{DEFAULT_ENTRY}"')
        return entry

    @field_validator("command", "build")
    @classmethod
    def _names_a_program(cls, command: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if command is not None and (not command or not command[0] or "\0" in "".join(command)):
            raise ValueError('name a program and its arguments, as ["python3", "main.py"]')
        return command

    @field_validator("model", mode="before")
    @classmethod
    def _is_a_table(cls, model: Any) -> Any:
        if isinstance(model, str):
            raise ValueError("write [solver.model] on a line, and put kind and model below it")
        return model

    @model_validator(mode="after")
    def _names_each_model_once(self) -> Self:
        if self.other_models and not self.model:
            raise ValueError("other_models needs a first model; add a [solver.model] table")
        if len({model.name for model in self.models}) < len(self.models):
            raise ValueError("two models have the same name; remove one from other_models")
        return self

    @model_validator(mode="before")
    @classmethod
    def _starts_one_way(cls, values: Any) -> Any:
        """Afterwards, exactly one of `entry` and `command` is set."""
        if not isinstance(values, dict):
            return values
        entry, command = values.get("entry"), values.get("command")
        if entry is not None and command is not None:
            raise ValueError("set entry or command, not both")
        return {**values, "entry": DEFAULT_ENTRY if entry is None and command is None else entry}
