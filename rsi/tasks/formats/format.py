"""What a built-in task needs in order to read files, and where to find it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from pydantic import JsonValue

from rsi.tasks import builtin
from rsi.tasks.task import Task


@dataclass(frozen=True)
class Format:
    to_instance: Callable[[object], Any]
    """Checks the fields that JSON or `parse` gave."""
    objective: Callable[[Any, object], float]
    parse: Callable[[str], Sequence[Mapping[str, Any]]] | None = None
    """Reads the field's own format. Every task reads JSON."""
    parse_answer: Callable[[str], JsonValue] | None = None


def format_of(task: Task) -> Format | None:
    """By grader, not by name: a user's own task may have any name."""
    package, _, module = getattr(task.grade, "__module__", "").rpartition(".")
    if package != builtin.__name__:
        return None
    own = f"{__package__}.{module}"
    if find_spec(own):
        form: Format = import_module(own).FORMAT
        return form
    fields = import_module(f"{__package__}.json_only").FIELDS[module]
    return Format(fields.to_instance, import_module(task.grade.__module__).objective)
