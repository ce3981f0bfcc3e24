"""Permutation flow-shop scheduling."""

import random
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, permutation
from rsi.tasks.builtin.search import local_search, move_one
from rsi.tasks.task import Task

STATEMENT = """\
Jobs pass through a line of machines, all in one order. Choose that order so that the last job
leaves the last machine early.

The instance is an object. Jobs and machines are counted from 0.
- "durations": a matrix of integers; durations[j][m] is the time that job j takes on machine m.

The answer is a list of all the jobs in order, each once, such as [0, 2, 1]. From time 0, a job
starts on a machine as soon as it has left the machine before, and the job before has left this
machine.

The score is linear in the finishing time: 0 at that of the order given, or worse, and 1 at that of
the NEH method (insert each job, longest first, where it does best) followed by 400 steps of local
search. Earlier finishes score above 1, invalid answers 0.
"""

JOBS, MACHINES = 20, 8
STEPS = 400


class Instance(TypedDict):
    durations: list[list[int]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    return {"durations": [[rng.randint(1, 99) for _ in range(MACHINES)] for _ in range(JOBS)]}


def objective(instance: Instance, answer: object) -> int:
    return _makespan(instance, permutation(answer, len(instance["durations"]), "job"))


def baseline(instance: Instance) -> list[int]:
    return list(range(len(instance["durations"])))


def reference(instance: Instance) -> list[int]:
    def cost(order: list[int]) -> int:
        return _makespan(instance, order)

    order: list[int] = []
    for job in sorted(baseline(instance), key=lambda job: -sum(instance["durations"][job])):
        order = min(([*order[:at], job, *order[at:]] for at in range(len(order) + 1)), key=cost)
    return local_search(order, move_one, cost, STEPS)


def _makespan(instance: Instance, order: list[int]) -> int:
    free = [0] * len(instance["durations"][0])
    for job in order:
        now = 0
        for machine, duration in enumerate(instance["durations"][job]):
            now = free[machine] = max(now, free[machine]) + duration
    return free[-1]


TASK = Task("flow-shop", STATEMENT, generate, grader(objective, baseline, reference))
