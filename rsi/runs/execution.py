"""What came of running a solver once."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from pydantic import JsonValue

from rsi.trees.tree import Tree

Status = Literal[
    "ok", "build", "crash", "timeout", "memory", "processes", "output", "scratch", "no-answer"
]


@dataclass
class Ending:
    """How a program ended. It is filled in as the program runs."""

    code: int = 0
    limit: str | None = None
    unstarted: int | None = None
    """The errno of a failed exec."""
    answer: bytearray = field(default_factory=bytearray)
    log: bytes = b""
    cpu_s: float = 0.0
    wall_s: float = 0.0
    peak: int = 0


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
    usd: float = 0.0
    """What its model calls cost at uncached prices."""
    trace: str = ""
    """Those calls, abridged."""


class Executor(Protocol):
    """Makes confined runs, here or on a cluster, for as many threads as it has workers."""

    @property
    def workers(self) -> int: ...

    def run(self, tree: Tree, instance: JsonValue) -> Execution: ...
