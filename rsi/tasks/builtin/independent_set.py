"""Maximum-weight independent set."""

import random
from collections.abc import Iterable
from itertools import combinations
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, subset
from rsi.tasks.builtin.search import local_search, move_one, neighbour_masks
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Choose nodes of a graph, no two of them joined by an edge. Make their total weight large.

The instance is an object. Nodes are counted from 0.
- "weights": the weight of each node, a positive integer.
- "edges": pairs [a, b] of different nodes.

The answer is a list of different nodes, in any order, such as [4, 0, 7].

The score is linear in the total weight: 0 at that of taking each node in turn that is joined to
none already taken, or worse, and 1 at that of a 1,500-step local search over the order of those
turns, starting from the most weight for each neighbour. Heavier sets score above 1, invalid answers
0.
"""

NODES, EDGES = 100, 400
STEPS = 1500


class Instance(TypedDict):
    weights: list[int]
    edges: list[list[int]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    pairs = sorted(rng.sample(list(combinations(range(NODES), 2)), EDGES))
    return {"weights": [rng.randint(10, 40) for _ in range(NODES)], "edges": list(map(list, pairs))}


def objective(instance: Instance, answer: object) -> int:
    chosen = set(subset(answer, len(instance["weights"]), "node"))
    for a, b in instance["edges"]:
        if a in chosen and b in chosen:
            raise Invalid(f"nodes {a} and {b} are joined by an edge")
    return sum(instance["weights"][node] for node in chosen)


def baseline(instance: Instance) -> list[int]:
    neighbours = neighbour_masks(len(instance["weights"]), instance["edges"])
    return _first_fit(neighbours, range(len(neighbours)))


def reference(instance: Instance) -> list[int]:
    weights = instance["weights"]
    neighbours = neighbour_masks(len(weights), instance["edges"])

    def cost(order: list[int]) -> int:
        return -sum(weights[node] for node in _first_fit(neighbours, order))

    start = sorted(range(len(weights)), key=lambda n: -weights[n] / (neighbours[n].bit_count() + 1))
    return _first_fit(neighbours, local_search(start, move_one, cost, STEPS))


def _first_fit(neighbours: list[int], order: Iterable[int]) -> list[int]:
    chosen, taken = [], 0
    for node in order:
        if not neighbours[node] & taken:
            chosen.append(node)
            taken |= 1 << node
    return chosen


TASK = Task("independent-set", STATEMENT, generate, grader(objective, baseline, reference, "max"))
