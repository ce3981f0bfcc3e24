"""What the built-in graders share."""

import json
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Literal, TypeVar

from rsi.tasks.faults import shown
from rsi.tasks.task import Invalid

INSTANCES_CACHED = 256  # for each task; a comparison grades one instance once for each solver

T = TypeVar("T")


def grader(
    objective: Callable[[T, object], int],
    baseline: Callable[[T], object],
    reference: Callable[[T], object],
    direction: Literal["max", "min"] = "min",
) -> Callable[[T, object], float]:
    """Scores an answer's objective between those of the baseline's and the reference's answers."""
    sign = 1 if direction == "min" else -1

    @lru_cache(INSTANCES_CACHED)
    def marks(text: str) -> list[int]:
        instance = json.loads(text)
        return [sign * objective(instance, solve(instance)) for solve in (baseline, reference)]

    @wraps(objective, assigned=["__module__"])  # by which a task's code and file format are found
    def grade(instance: T, answer: object) -> float:
        return scaled(sign * objective(instance, answer), *marks(json.dumps(instance)))

    return grade


def scaled(cost: float, baseline: float, reference: float) -> float:
    """0 at the baseline's cost or worse, 1 at the reference's, and more beyond it."""
    if baseline <= reference:
        return float(cost <= reference)
    return max(0.0, (baseline - cost) / (baseline - reference))


def partition(answer: object, members: range, group: str, member: str) -> list[list[int]]:
    """The answer, if it is non-empty lists that hold each of `members` once between them."""
    if not isinstance(answer, list):
        raise Invalid(f"the answer must be a list of {group}s, not {shown(answer)}")
    missing = set(members)
    for place, entries in enumerate(answer, 1):
        if not isinstance(entries, list) or not entries:
            raise Invalid(
                f"{group} {place} must be a non-empty list of {member}s, not {shown(entries)}"
            )
        for entry in entries:
            if type(entry) is not int or entry not in members:
                raise Invalid(
                    f"{group} {place} holds {shown(entry)}, but {member}s are "
                    f"the integers {members.start} to {members.stop - 1}"
                )
            if entry not in missing:
                raise Invalid(f"{member} {entry} appears twice")
            missing.remove(entry)
    if missing:
        raise Invalid(f"{member} {min(missing)} is in no {group} ({len(missing)} missing in all)")
    return answer


def subset(answer: object, count: int, member: str) -> list[int]:
    """The answer, if it lists members from 0 to `count` - 1, none of them twice."""
    chosen, seen = _integers(answer, range(count), member, "the answer"), set()
    for entry in chosen:
        if entry in seen:
            raise Invalid(f"{member} {entry} appears twice")
        seen.add(entry)
    return chosen


def permutation(answer: object, count: int, member: str) -> list[int]:
    """The answer, if it lists each member from 0 to `count` - 1 once."""
    order = subset(answer, count, member)
    if missing := set(range(count)).difference(order):
        raise Invalid(f"{member} {min(missing)} is left out ({len(missing)} missing in all)")
    return order


def labels(
    answer: object, count: int, member: str, allowed: range, label: str, whole: str = "the answer"
) -> list[int]:
    """The answer, if it gives each of `count` members one of the allowed labels."""
    given = _integers(answer, allowed, label, whole)
    if len(given) != count:
        raise Invalid(f"{whole} must have one {label} for each {member}: {count}, not {len(given)}")
    return given


def _integers(value: object, allowed: range, noun: str, whole: str) -> list[int]:
    if not isinstance(value, list):
        raise Invalid(f"{whole} must be a list of integers, not {shown(value)}")
    for entry in value:
        if type(entry) is not int or entry not in allowed:
            raise Invalid(
                f"{whole} holds {shown(entry)}, but each {noun} is "
                f"an integer from {allowed.start} to {allowed.stop - 1}"
            )
    return value
