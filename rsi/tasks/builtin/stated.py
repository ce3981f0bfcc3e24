"""A task whose instances carry its statement, for a solver that is one program for all tasks."""

from dataclasses import replace
from typing import Any

from pydantic import JsonValue

from rsi.tasks.task import Problem, Task


class Stated(Task):
    def draw(self, seed: int) -> Problem:
        problem = super().draw(seed)
        return replace(problem, instance=posed(self, problem.instance))

    def measure(self, problem: Problem, answer: JsonValue) -> float:
        return super().measure(replace(problem, instance=bare(self, problem.instance)), answer)


def posed(task: Task, instance: JsonValue) -> JsonValue:
    """The instance as the task's solver receives it."""
    if isinstance(task, Stated):
        return {"statement": task.statement, "instance": instance}
    return instance


def bare(task: Task, received: Any) -> Any:
    """The instance as the task's grader receives it."""
    return received["instance"] if isinstance(task, Stated) else received
