"""Total weighted tardiness on one machine."""

import random
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, permutation
from rsi.tasks.builtin.search import local_search, move_one
from rsi.tasks.task import Task

STATEMENT = """\
One machine does jobs one after another, from time 0 and without a pause. A job that ends after its
due date pays its penalty for each unit of time that it is late. Make the total paid small.

The instance is an object. Jobs are counted from 0.
- "jobs": for each job, a triple of integers [duration, due date, penalty].

The answer is a list of all the jobs in order, each once, such as [0, 2, 1].

The score is linear in the total paid: 0 at that of doing the jobs in order of due date, or worse,
and 1 at that of a 3,000-step local search from there that moves one job at a time. Lower totals
score above 1, invalid answers 0.
"""

JOBS = 50
STEPS = 3000


class Instance(TypedDict):
    jobs: list[list[int]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    durations = [rng.randint(1, 99) for _ in range(JOBS)]
    early, late = sum(durations) // 10, sum(durations) * 7 // 10
    return {"jobs": [[time, rng.randint(early, late), rng.randint(1, 10)] for time in durations]}


def objective(instance: Instance, answer: object) -> int:
    return _paid(instance, permutation(answer, len(instance["jobs"]), "job"))


def baseline(instance: Instance) -> list[int]:
    return sorted(range(len(instance["jobs"])), key=lambda job: instance["jobs"][job][1])


def reference(instance: Instance) -> list[int]:
    return local_search(baseline(instance), move_one, lambda order: _paid(instance, order), STEPS)


def _paid(instance: Instance, order: list[int]) -> int:
    now = paid = 0
    for job in order:
        duration, due, penalty = instance["jobs"][job]
        now += duration
        if now > due:
            paid += penalty * (now - due)
    return paid


TASK = Task("due-dates", STATEMENT, generate, grader(objective, baseline, reference))
