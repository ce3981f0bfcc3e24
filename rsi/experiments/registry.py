"""The kinds of experiment. Each has a manifest to start from in templates/."""

from typing import Any

from rsi.errors import UsageError
from rsi.experiments.composition.harness import Composition
from rsi.experiments.harness import Harness
from rsi.experiments.lesson_reuse.harness import LessonReuse
from rsi.experiments.solvers import Solvers

HARNESSES: dict[str, type[Harness[Any]]] = {
    "solvers": Solvers,
    "lesson-reuse": LessonReuse,
    "composition": Composition,
}


def find_harness(name: object) -> type[Harness[Any]]:
    if isinstance(name, str) and name in HARNESSES:
        return HARNESSES[name]
    raise UsageError(f"harness: choose one of {', '.join(HARNESSES)}")
