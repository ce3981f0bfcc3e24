"""Improves a solver unattended, and keeps only what it can show to be better."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rsi.stats.climb import climb
    from rsi.stats.judge import Pool, judge
    from rsi.tasks.task import Invalid, Task

__all__ = ["Invalid", "Pool", "Task", "climb", "judge"]

_HOMES = {
    "Invalid": "rsi.tasks.task",
    "Task": "rsi.tasks.task",
    "Pool": "rsi.stats.judge",
    "judge": "rsi.stats.judge",
    "climb": "rsi.stats.climb",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a command pays only for the libraries that it needs.
    if name not in _HOMES:
        raise AttributeError(f"module 'rsi' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
