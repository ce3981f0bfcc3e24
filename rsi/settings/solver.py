"""[solver]: how to start the solver, and what it may use."""

from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import Field, field_validator, model_validator

from rsi.settings.table import Table

DEFAULT_ENTRY = "solve.py:solve"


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
    editable: tuple[str, ...] = Field(
        ("*",), description="Patterns for the solver's files that a proposal may change."
    )
    python: Path | None = Field(
        None, description="The solver's own interpreter, 3.9 or newer; by default, rsi's."
    )
    read: tuple[Path, ...] = Field(
        (), description="Further files and folders that the solver may read and execute."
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
        None, gt=0, le=1024, description="Runs at a time; by default, one for each core."
    )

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

    @field_validator("command")
    @classmethod
    def _names_a_program(cls, command: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if command is not None and (not command or not command[0] or "\0" in "".join(command)):
            raise ValueError('name a program and its arguments, as ["python3", "main.py"]')
        return command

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
