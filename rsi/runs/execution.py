"""What came of running a solver once."""

from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

Status = Literal["ok", "crash", "timeout", "memory", "processes", "output", "scratch", "no-answer"]


@dataclass(frozen=True)
class Execution:
    status: Status
    answer: JsonValue
    error: str
    """One line, empty when ok. It names a denied path or import, and the setting that mends it."""
    log: str
    """The end of what the solver printed, traceback included."""
    cpu_s: float
    wall_s: float
