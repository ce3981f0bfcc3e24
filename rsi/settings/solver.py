"""[solver]: how to start the solver, and what it may use."""

from pathlib import Path

from pydantic import PositiveFloat, PositiveInt

from rsi.settings.table import Table


class SolverSettings(Table):
    entry: str | None = None
    command: tuple[str, ...] | None = None
    editable: tuple[str, ...] = ("*",)
    python: Path | None = None
    read: tuple[Path, ...] = ()
    timeout_s: PositiveFloat = 10
    memory_mb: PositiveInt = 2048
    processes: PositiveInt = 64
    output_mb: PositiveFloat = 16
    scratch_mb: PositiveFloat = 256
    workers: PositiveInt | None = None
