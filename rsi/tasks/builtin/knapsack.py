"""The 0-1 knapsack problem."""

import random
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, subset
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Choose items whose total weight is at most the capacity. Make their total value large.

The instance is an object. Items are counted from 0.
- "capacity": an integer.
- "items": for each item, a pair of positive integers [weight, value].

The answer is a list of different items, in any order, such as [4, 0, 7].

The score is linear in the total value: 0 at that of taking each item in turn that still fits, or
worse, and 1 at the best possible. Invalid answers score 0.
"""

ITEMS = 40


class Instance(TypedDict):
    capacity: int
    items: list[list[int]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    weights = [rng.randint(5, 60) for _ in range(ITEMS)]
    items = [[weight, weight + rng.randint(0, 20)] for weight in weights]
    return {"capacity": sum(weights) // 3, "items": items}


def objective(instance: Instance, answer: object) -> int:
    items = [instance["items"][item] for item in subset(answer, len(instance["items"]), "item")]
    if (load := sum(weight for weight, _ in items)) > instance["capacity"]:
        raise Invalid(f"the items weigh {load}, over the capacity {instance['capacity']}")
    return sum(value for _, value in items)


def baseline(instance: Instance) -> list[int]:
    chosen, room = [], instance["capacity"]
    for item, (weight, _) in enumerate(instance["items"]):
        if weight <= room:
            chosen.append(item)
            room -= weight
    return chosen


def reference(instance: Instance) -> list[int]:
    best: list[tuple[int, list[int]]] = [(0, [])] * (instance["capacity"] + 1)  # for each room
    for item, (weight, value) in enumerate(instance["items"]):
        for room in range(instance["capacity"], weight - 1, -1):
            worth, chosen = best[room - weight]
            if worth + value > best[room][0]:
                best[room] = worth + value, [*chosen, item]
    return best[-1][1]


TASK = Task("knapsack", STATEMENT, generate, grader(objective, baseline, reference, "max"))
