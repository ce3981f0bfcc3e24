"""Capital budgeting: the multidimensional knapsack problem."""

import random
from collections.abc import Iterable
from operator import le, sub, truediv
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, subset
from rsi.tasks.builtin.search import local_search, move_one
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Choose projects to fund. Each has a value, and needs some of each of several resources. Stay within
every resource's budget, and make the total value large.

The instance is an object of integers. Projects and resources are counted from 0.
- "budgets": how much there is of each resource.
- "values": the value of each project.
- "needs": a matrix; needs[p][r] is how much project p needs of resource r.

The answer is a list of different projects, in any order, such as [4, 0, 7].

The score is linear in the total value: 0 at that of funding each project in turn that still fits,
or worse, and 1 at that of a 1,000-step local search over the order of those turns, starting from
the best value for the budgets used. Higher values score above 1, invalid answers 0.
"""

PROJECTS, RESOURCES = 60, 8
STEPS = 1000


class Instance(TypedDict):
    budgets: list[int]
    values: list[int]
    needs: list[list[int]]


def generate(seed: int) -> Instance:
    """Values rise with needs, as in Chu and Beasley's family, which leaves no obvious bargains."""
    rng = random.Random(seed)
    needs = [[rng.randint(1, 99) for _ in range(RESOURCES)] for _ in range(PROJECTS)]
    return {
        "budgets": [
            sum(column) * rng.randint(20, 35) // 100 for column in zip(*needs, strict=True)
        ],
        "values": [sum(need) // RESOURCES + rng.randint(1, 30) for need in needs],
        "needs": needs,
    }


def objective(instance: Instance, answer: object) -> int:
    funded = subset(answer, len(instance["values"]), "project")
    for resource, budget in enumerate(instance["budgets"]):
        if (used := sum(instance["needs"][project][resource] for project in funded)) > budget:
            raise Invalid(f"the projects need {used} of resource {resource}, over its {budget}")
    return sum(instance["values"][project] for project in funded)


def baseline(instance: Instance) -> list[int]:
    return _first_fit(instance, range(len(instance["values"])))


def reference(instance: Instance) -> list[int]:
    values = instance["values"]

    def share_for_value(project: int) -> float:
        shares = map(truediv, instance["needs"][project], instance["budgets"])
        return round(sum(shares) / values[project], 12)  # Python versions differ in the last bit

    def cost(order: list[int]) -> int:
        return -sum(values[project] for project in _first_fit(instance, order))

    start = sorted(range(len(values)), key=share_for_value)
    return _first_fit(instance, local_search(start, move_one, cost, STEPS))


def _first_fit(instance: Instance, order: Iterable[int]) -> list[int]:
    funded, left, needs = [], instance["budgets"], instance["needs"]
    for project in order:
        if all(map(le, needs[project], left)):
            funded.append(project)
            left = list(map(sub, left, needs[project]))
    return funded


TASK = Task("portfolio", STATEMENT, generate, grader(objective, baseline, reference, "max"))
