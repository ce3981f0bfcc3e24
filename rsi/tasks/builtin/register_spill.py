"""Register allocation: graph colouring in which a node may be left out, at a price."""

import random
from collections.abc import Iterable
from itertools import combinations
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, labels
from rsi.tasks.builtin.search import local_search, move_one, neighbour_masks
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
A compiler keeps each variable in a register or spills it to memory, at a cost. Variables that
conflict cannot share a register. Make the total cost small.

The instance is an object. Variables and registers are counted from 0.
- "registers": how many registers there are.
- "register_cost": the cost of each register that is used at all, for saving and restoring it.
- "spill_costs": the cost of spilling each variable.
- "conflicts": pairs [a, b] of variables that are live at the same time.

The answer is a list with one integer for each variable, such as [0, -1, 1]: its register, or -1 if
it is spilled. The total cost is the spilled variables' costs, plus "register_cost" times the number
of different registers used.

The score is linear in the total cost: 0 at that of giving each variable in turn its lowest free
register, and spilling it if there is none, or worse, and 1 at that of a 600-step local search over
the order of those turns. Lower costs score above 1, invalid answers 0.
"""

SPILLED = -1
PROGRAM_LENGTH = 200
STEPS = 600


class Instance(TypedDict):
    registers: int
    register_cost: int
    spill_costs: list[int]
    conflicts: list[list[int]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    live = [_live_range(rng) for _ in range(rng.randint(60, 70))]
    return {
        "registers": rng.randint(4, 6),
        "register_cost": 2,
        "spill_costs": [rng.randint(10, 40) for _ in live],
        "conflicts": [[a, b] for a, b in combinations(range(len(live)), 2) if live[a] & live[b]],
    }


def _live_range(rng: random.Random) -> set[int]:
    """The instructions at which a variable is live. Branches leave holes in the range."""
    starts = rng.sample(range(PROGRAM_LENGTH), rng.randint(1, 4))
    return {start + step for start in starts for step in range(rng.randint(3, 16))}


def objective(instance: Instance, answer: object) -> int:
    allowed = range(SPILLED, instance["registers"])
    homes = labels(answer, len(instance["spill_costs"]), "variable", allowed, "register")
    for a, b in instance["conflicts"]:
        if homes[a] == homes[b] != SPILLED:
            raise Invalid(f"variables {a} and {b} conflict, but share register {homes[a]}")
    return _cost(instance, homes)


def baseline(instance: Instance) -> list[int]:
    rivals = neighbour_masks(len(instance["spill_costs"]), instance["conflicts"])
    return _first_fit(instance, rivals, range(len(rivals)))


def reference(instance: Instance) -> list[int]:
    costs = instance["spill_costs"]
    rivals = neighbour_masks(len(costs), instance["conflicts"])

    def cost(order: list[int]) -> int:
        return _cost(instance, _first_fit(instance, rivals, order))

    start = sorted(range(len(costs)), key=lambda v: -costs[v] / (rivals[v].bit_count() + 1))
    return _first_fit(instance, rivals, local_search(start, move_one, cost, STEPS))


def _first_fit(instance: Instance, rivals: list[int], order: Iterable[int]) -> list[int]:
    homes, held = [SPILLED] * len(rivals), [0] * instance["registers"]
    for variable in order:
        for register, holders in enumerate(held):
            if not holders & rivals[variable]:
                homes[variable] = register
                held[register] |= 1 << variable
                break
    return homes


def _cost(instance: Instance, homes: list[int]) -> int:
    priced = zip(instance["spill_costs"], homes, strict=True)
    spills = sum(cost for cost, home in priced if home == SPILLED)
    return spills + instance["register_cost"] * len(set(homes) - {SPILLED})


TASK = Task("register-spill", STATEMENT, generate, grader(objective, baseline, reference))
