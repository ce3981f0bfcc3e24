"""What a built-in task needs in order to read files, and where to find it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from pydantic import JsonValue

from rsi.tasks import builtin
from rsi.tasks.task import Task


@dataclass(frozen=True)
class Format:
    to_instance: Callable[[object], Any]
    """Checks the fields that JSON or `parse` gave."""
    objective: Callable[[Any, object], float]
    parse: Callable[[str], Sequence[Mapping[str, Any]]]
    parse_answer: Callable[[str], JsonValue] | None = None


def format_of(task: Task) -> Format | None:
    """By grader, not by name: a user's own task may have any name."""
    package, _, module = getattr(task.grade, "__module__", "").rpartition(".")
    if package != builtin.__name__:
        return None
    form: Format = import_module(f"{__package__}.{module}").FORMAT
    return form
