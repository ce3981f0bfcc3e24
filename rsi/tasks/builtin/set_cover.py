"""Weighted set cover."""

import random
from collections import Counter
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, subset
from rsi.tasks.builtin.search import local_search
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Choose sets that between them cover every element. Make their total cost small.

The instance is an object. Elements and sets are counted from 0.
- "elements": how many elements there are.
- "sets": the elements of each set. Every element is in some set.
- "costs": the cost of each set, a positive integer.

The answer is a list of different positions in "sets", in any order, such as [4, 0, 7].

The score is linear in the total cost: 0 at that of taking, for each element in turn that is still
uncovered, the cheapest set that holds it, or worse, and 1 at that of the greedy method (least cost
for each newly covered element) after 120 rounds of dropping some sets and covering again. Cheaper
covers score above 1, invalid answers 0.
"""

ELEMENTS, SETS = 80, 160
STEPS = 120


class Instance(TypedDict):
    elements: int
    sets: list[list[int]]
    costs: list[int]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    sets = [set(rng.sample(range(ELEMENTS), rng.randint(3, 10))) for _ in range(SETS)]
    for element in range(ELEMENTS):
        rng.choice(sets).add(element)
    costs = [rng.randint(4 * len(members), 12 * len(members)) for members in sets]
    return {"elements": ELEMENTS, "sets": [sorted(members) for members in sets], "costs": costs}


def objective(instance: Instance, answer: object) -> int:
    chosen = subset(answer, len(instance["sets"]), "set")
    covered = (instance["sets"][s] for s in chosen)
    if missing := set(range(instance["elements"])).difference(*covered):
        raise Invalid(f"element {min(missing)} is not covered ({len(missing)} missing in all)")
    return sum(instance["costs"][s] for s in chosen)


def baseline(instance: Instance) -> list[int]:
    sets, chosen = instance["sets"], list[int]()
    for element in range(instance["elements"]):
        holders = [s for s, members in enumerate(sets) if element in members]
        if set(holders).isdisjoint(chosen):
            chosen.append(min(holders, key=instance["costs"].__getitem__))
    return chosen


def reference(instance: Instance) -> list[int]:
    costs = instance["costs"]
    masks = [sum(1 << element for element in members) for members in instance["sets"]]

    def completed(chosen: list[int]) -> list[int]:
        missing = (1 << instance["elements"]) - 1
        for s in chosen:
            missing &= ~masks[s]
        useful = list(range(len(masks)))
        while useful := [s for s in useful if masks[s] & missing]:
            chosen.append(min(useful, key=lambda s: costs[s] / (masks[s] & missing).bit_count()))
            missing &= ~masks[chosen[-1]]
        return _without_spares(instance, chosen)

    def change(chosen: list[int], rng: random.Random) -> list[int]:
        return completed([s for s in chosen if rng.random() > 0.3])

    return local_search(completed([]), change, lambda chosen: sum(costs[s] for s in chosen), STEPS)


def _without_spares(instance: Instance, chosen: list[int]) -> list[int]:
    sets, needed = instance["sets"], []
    covers = Counter(element for s in chosen for element in sets[s])
    for s in sorted(chosen, key=lambda s: -instance["costs"][s]):
        if all(covers[element] > 1 for element in sets[s]):
            covers.subtract(sets[s])
        else:
            needed.append(s)
    return needed


TASK = Task("set-cover", STATEMENT, generate, grader(objective, baseline, reference))
