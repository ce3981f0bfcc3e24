"""Makespan on identical machines."""

import random
from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, labels
from rsi.tasks.builtin.search import local_search, move_one
from rsi.tasks.task import Task

STATEMENT = """\
Share jobs among identical machines. A machine's load is the total duration of its jobs. Make the
largest load small.

The instance is an object. Jobs and machines are counted from 0.
- "machines": how many machines there are.
- "durations": the duration of each job, a positive integer.

The answer is a list with each job's machine, such as [0, 1, 0].

The score is linear in the largest load: 0 at that of giving each job in turn to the least loaded
machine, or worse, and 1 at that of a 500-step local search over the order of those turns, starting
from longest first. Smaller loads score above 1, invalid answers 0.
"""

JOBS, MACHINES = 36, 10
STEPS = 500


class Instance(TypedDict):
    machines: int
    durations: list[int]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    return {"machines": MACHINES, "durations": [rng.randint(10, 999) for _ in range(JOBS)]}


def objective(instance: Instance, answer: object) -> int:
    durations, loads = instance["durations"], Counter[int]()
    machines = labels(answer, len(durations), "job", range(instance["machines"]), "machine")
    for machine, duration in zip(machines, durations, strict=True):
        loads[machine] += duration
    return max(loads.values())


def baseline(instance: Instance) -> list[int]:
    return _least_loaded(instance, range(len(instance["durations"])))


def reference(instance: Instance) -> list[int]:
    def cost(order: list[int]) -> int:
        return objective(instance, _least_loaded(instance, order))

    start = sorted(range(len(instance["durations"])), key=lambda job: -instance["durations"][job])
    return _least_loaded(instance, local_search(start, move_one, cost, STEPS))


def _least_loaded(instance: Instance, order: Iterable[int]) -> list[int]:
    machines, loads = [0] * len(instance["durations"]), [0] * instance["machines"]
    for job in order:
        machines[job] = loads.index(min(loads))
        loads[machines[job]] += instance["durations"][job]
    return machines


TASK = Task("load-balance", STATEMENT, generate, grader(objective, baseline, reference))
