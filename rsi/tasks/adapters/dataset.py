"""A task whose instances are the examples of a data set, and the ways to grade its answers."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any

from pydantic import JsonValue

from rsi.settings.tasks import TaskSettings
from rsi.tasks.adapters.examples import Examples, as_text, folded
from rsi.tasks.adapters.reading import NUMBER_ALONE, as_number, ending, extracted
from rsi.tasks.faults import Malformed, shown
from rsi.tasks.task import Invalid, Task, Wrong
from rsi.text import one_line

NAME = "examples"
Grader = Callable[[JsonValue, JsonValue, JsonValue], Any]

_SAMPLES = 5
_RULES = {
    "exact": "An answer is right if it is the expected one and nothing more, in any case.",
    "numeric": "An answer is right if the last number in it is the expected one.",
    "regex": "An answer is right if it holds a match of the expected regular expression.",
}


@dataclass(frozen=True, kw_only=True)
class DataSet(Task):
    examples: Examples = field(repr=False)


def dataset_task(settings: TaskSettings, examples: Examples, own: Grader | None) -> Task:
    _check_expected(settings.grading, examples)
    return DataSet(
        NAME,
        _statement(settings, examples),
        examples.instance,
        _extracting(own, settings.extract) if own else partial(_grade, settings),
        settings.direction,
        settings.failure_score,
        reference=examples.reference,
        seeds=examples.parts,
        examples=examples,
    )


def _statement(settings: TaskSettings, examples: Examples) -> str:
    rule = _RULES.get(settings.grading, "A grader compares each answer with the expected one.")
    if settings.extract:
        rule += f" Only the last match of the regular expression {settings.extract} is graded."
    samples = [
        f"{one_line(as_text(examples.instance(seed)), 400)} -> "
        + one_line(as_text(examples.reference(seed)))
        for seed in examples.parts["practice"][:_SAMPLES]
    ]
    lead = f"Give the {examples.expected} of an example, from its {', '.join(examples.inputs)}."
    scope = "The score comes from other examples than these, so learning them by heart is no use:"
    return "\n".join([settings.statement, f"{lead} {rule} {scope}", *samples]).strip()


def _check_expected(grading: str, examples: Examples) -> None:
    if not (parse := {"numeric": _expected_number, "regex": _expected_pattern}.get(grading)):
        return
    checked: set[str] = set()
    for example in sorted(examples.all, key=lambda example: example.number):
        try:
            if (text := as_text(example.expected)) not in checked:
                parse(text)
                # Spreadsheets part cells with semicolons where the comma is the decimal mark.
                if grading == "numeric" and examples.delimiter == ";" and "," in text:
                    raise Invalid(f"{shown(text)} may have a decimal comma; write it as 1234.5")
                checked.add(text)
        except Invalid as why:
            raise Malformed(
                f"{examples.unit} {example.number}: {why}; mend it, or choose another grading"
            ) from None


def _extracting(grade: Grader, pattern: str | None) -> Grader:
    @wraps(grade)
    def graded(example: JsonValue, answer: JsonValue, expected: JsonValue) -> Any:
        return grade(example, extracted(pattern, as_text(answer)) if pattern else answer, expected)

    return graded


def _grade(settings: TaskSettings, example: JsonValue, answer: JsonValue, expected: Any) -> float:
    with suppress(Invalid):
        if _is_right(settings, answer, expected):
            return 1.0
    raise Wrong(
        f"wrong answer {ending(as_text(answer))}, where {one_line(as_text(expected), 80)!r} "
        f"is expected, to {as_text(example)}"
    )


def _is_right(settings: TaskSettings, answer: JsonValue, expected: JsonValue) -> bool:
    text = extracted(settings.extract, as_text(answer)) if settings.extract else as_text(answer)
    if settings.grading == "regex":
        return bool(_expected_pattern(as_text(expected)).search(text.strip()))
    if settings.grading == "numeric":
        wanted, numbers = _expected_number(as_text(expected)), NUMBER_ALONE.findall(text)
        allowed = settings.tolerance * (abs(wanted) or 1)
        return bool(numbers) and abs(as_number(numbers[-1]) - wanted) <= allowed
    if not (isinstance(answer, str) and isinstance(expected, str)):
        text, expected = _as_json(text), _as_json(as_text(expected))
    return folded(text) == folded(expected)


def _as_json(text: str) -> str:
    """One spelling for each JSON value, whatever its spacing and the order of its keys."""
    try:
        return as_text(json.loads(text, parse_float=_plainest))
    except (ValueError, RecursionError):
        return text


def _plainest(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def _expected_number(text: str) -> float:
    if not math.isfinite(number := as_number(text.strip("$€£% "))):
        raise Invalid(f"{shown(text)} is not a finite number")
    return number


def _expected_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise Invalid(f"{shown(text)} is not a regular expression ({error})") from None
