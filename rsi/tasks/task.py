"""A kind of problem with its grader, and the guards around that code."""

import json
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, get_args

from pydantic import JsonValue

from rsi.errors import TaskError, UsageError
from rsi.settings.secrets import without_secrets
from rsi.tasks.faults import crash_report, defined_at, shown
from rsi.text import one_line

SetName = Literal["practice", "hidden", "older"]
SETS: tuple[SetName, ...] = get_args(SetName)
SEED_LIMIT = 2**31

Part = Literal["practice", "hidden", "sealed"]
"""Of a finite task's seeds. The sealed ones measure totals, and never choose between solvers."""
PARTS: tuple[Part, ...] = get_args(Part)

# Task code often seeds the global `random` or `np.random`, which threads would interleave.
_ONE_AT_A_TIME = threading.RLock()


class Invalid(Exception):
    """Raised by a grader: the answer breaks the task's rules, and the message says how."""

    _longest = 300

    @property
    def reason(self) -> str:
        return one_line(without_secrets(str(self)), self._longest) or "the grader gave no reason"


class Wrong(Invalid):
    """The answer is well formed but mistaken. It scores as a failure, yet the run is none."""

    _longest = 600  # it quotes the instance, for the proposer to learn from


@dataclass(frozen=True)
class Problem:
    """An instance, which the solver receives, and its reference answer, which it does not."""

    instance: JsonValue
    reference: JsonValue = None


@dataclass(frozen=True)
class Mark:
    """A score in the task's own unit; the failure score if `invalid` gives a reason."""

    score: float
    invalid: str | None = None
    remark: str = ""  # on an answer that is valid but wrong


@dataclass(frozen=True)
class Task:
    """A kind of problem.

    `generate(seed)` returns an instance. `grade(instance, answer)` returns a score or raises
    `Invalid`. With `reference(seed)`, the grader gets its result as a third argument.
    A task with only so many instances lists their `seeds`, part by part.
    """

    name: str
    statement: str
    generate: Callable[[int], Any]
    grade: Callable[..., Any]
    direction: Literal["max", "min"] = "max"
    failure_score: float | None = None
    sets: Sequence[SetName] = ("practice", "hidden")
    reference: Callable[[int], Any] | None = None
    seeds: Mapping[Part, Sequence[int]] | None = None

    def __post_init__(self) -> None:
        sets = self.sets if isinstance(self.sets, list | tuple | set) else [self.sets]
        object.__setattr__(self, "sets", tuple(sorted(sets, key=str)))
        fault = self._fault_in_parts() or self._fault_in_scoring() or self._fault_in_sets()
        if fault := fault or self._fault_in_seeds():
            raise UsageError(f"task {shown(self.name)}: {fault}")

    @property
    def sign(self) -> Literal[1, -1]:
        """Multiply a score by this, and higher is better."""
        return 1 if self.direction == "max" else -1

    @property
    def failure(self) -> float:
        """The score of a crash, a time-out or an invalid answer."""
        return float(self.failure_score or 0)

    def draw(self, seed: int) -> Problem:
        if not 0 <= seed < SEED_LIMIT:
            raise ValueError(f"seed {seed} is outside [0, 2**31)")
        instance = self._drawn("generator", self.generate, seed)
        if instance is None:
            raise self._broken("generator", self.generate, "returned None; return the instance")
        reference = self._drawn("reference", self.reference, seed) if self.reference else None
        return Problem(instance, reference)

    def mark(self, problem: Problem, answer: JsonValue) -> Mark:
        try:
            score = self.measure(problem, answer)
        except Wrong as why:
            return Mark(self.failure, remark=why.reason)
        except Invalid as why:
            return Mark(self.failure, why.reason)
        if self.sign * score < self.sign * self.failure:
            side = "below" if self.direction == "max" else "above"
            fault = (
                f"gave a valid answer {score:g}, worse than a failure's {self.failure:g}; "
                f"declare Task(failure_score=...) {side} every valid score"
            )
            raise self._broken("grader", self.grade, fault)
        return Mark(score)

    def measure(self, problem: Problem, answer: JsonValue) -> float:
        """The grade, or Invalid. The grader gets copies, which it may change freely."""
        arguments = [json_copy(problem.instance), _checked_answer(answer)]
        if self.reference:
            arguments.append(json_copy(problem.reference))
        grade = self._graded(arguments)
        if (score := _finite(grade)) is None:
            fault = f"returned {shown(grade)}; return a finite number, or raise Invalid"
            raise self._broken("grader", self.grade, fault)
        return score

    def _drawn(self, role: str, function: Callable[[int], Any], seed: int) -> JsonValue:
        # No message gives the seed: it may be a hidden one.
        try:
            with _ONE_AT_A_TIME:
                value = function(seed)
        except (Exception, SystemExit) as error:
            raise TaskError(
                f"task {self.name!r}: its {role} crashed with {crash_report(error)}; mend it"
            ) from error
        try:
            return json_copy(value)
        except (TypeError, ValueError, RecursionError) as error:
            fault = (
                f"returned what JSON cannot hold ({one_line(str(error))}); "
                "use dicts, lists, strings and finite numbers"
            )
            raise self._broken(role, function, fault) from error

    def _graded(self, arguments: list[JsonValue]) -> object:
        try:
            with _ONE_AT_A_TIME:
                return self.grade(*arguments)
        except Invalid:
            raise
        except (Exception, SystemExit) as error:
            raise TaskError(
                f"task {self.name!r}: its grader crashed with {crash_report(error)}; "
                "mend it, or raise Invalid if the answer is at fault"
            ) from error

    def _broken(self, role: str, function: Callable[..., Any], fault: str) -> TaskError:
        return TaskError(f"task {self.name!r}: its {role} ({defined_at(function)}) {fault}")

    def _fault_in_parts(self) -> str | None:
        if not (isinstance(self.name, str) and self.name.strip() and self.name.isprintable()):
            return "name must be one line of text"
        if not (isinstance(self.statement, str) and self.statement.strip()):
            return "statement must be text that says what to solve"
        if not (callable(self.generate) and callable(self.grade)):
            return "generate and grade must be functions; pass them without calling them"
        if not (self.reference is None or callable(self.reference)):
            return "reference must be a function from a seed to the reference answer"
        return None

    def _fault_in_scoring(self) -> str | None:
        if self.direction not in ("max", "min"):
            return f'direction must be "max" or "min", not {shown(self.direction)}'
        if self.failure_score is None and self.direction == "min":
            return "a crash would score 0 and win; declare failure_score above every valid score"
        if self.failure_score is not None and _finite(self.failure_score) is None:
            return f"failure_score must be a finite number, not {shown(self.failure_score)}"
        return None

    def _fault_in_sets(self) -> str | None:
        if not self.sets or any(name not in SETS for name in self.sets):
            return f"sets must be among {', '.join(SETS)}, not {shown(self.sets)}"
        if "older" in self.sets and set(self.sets) != {"older"}:
            return 'an older task is in no other set; use sets=["older"]'
        return None

    def _fault_in_seeds(self) -> str | None:
        if self.seeds is None:
            return None
        parts = self.seeds if isinstance(self.seeds, Mapping) else {}
        if set(parts) != set(PARTS) or not all(
            isinstance(part, Sequence) and len(part) > 1 for part in parts.values()
        ):
            return f"seeds must map each of {', '.join(PARTS)} to a list of two or more seeds"
        seeds = [seed for part in parts.values() for seed in part]
        if not all(isinstance(seed, int) and 0 <= seed < SEED_LIMIT for seed in seeds):
            return "every seed must be an int from 0 to 2**31 - 1"
        return None if len(set(seeds)) == len(seeds) else "seeds must list each seed only once"


def json_copy(value: object) -> JsonValue:
    """The value as it would arrive through JSON."""
    copy: JsonValue = json.loads(json.dumps(value, allow_nan=False, default=_from_numpy))
    return copy


def _checked_answer(answer: object) -> JsonValue:
    """A copy that is safe to hand to a grader: NaN would pass its every `>` check."""
    try:
        return json_copy(answer)
    except RecursionError:
        raise Invalid("the answer is nested too deeply") from None
    except (TypeError, ValueError):
        raise Invalid("the answer holds NaN, an infinity or another non-JSON value") from None


def _from_numpy(value: object) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a value of type {type(value).__name__}")


def _finite(value: Any) -> float | None:
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if not isinstance(value, Real | Decimal):
        return None
    try:
        return float(value) if math.isfinite(value) else None
    except (OverflowError, ValueError):
        return None
