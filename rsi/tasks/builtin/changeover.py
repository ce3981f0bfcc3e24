"""Sequencing with set-up costs: the asymmetric travelling salesman problem."""

import random
from typing import NamedTuple, TypedDict

import numpy as np

from rsi.tasks.builtin.grading import grader, permutation
from rsi.tasks.builtin.search import cycle_cost, nearest_neighbour
from rsi.tasks.task import Task

STATEMENT = """\
A production line makes each of its products once, and then repeats the cycle. Changing over from
one product to the next has a cost. Order the products so that a cycle's changeovers cost little.

The instance is an object. Products are counted from 0.
- "costs": a matrix of integers; costs[a][b] is the cost of making b straight after a. It may differ
  from costs[b][a]. The diagonal is 0.

The answer is a list of all the products in order, each once, such as [0, 2, 1]. The changeover from
the last back to the first is counted too.

The score is linear in the total cost: 0 at that of always taking the cheapest changeover next, from
product 0, or worse, and 1 at the best of 3 such cycles improved by swapping neighbouring stretches
until no swap helps. Cheaper cycles score above 1, invalid answers 0.
"""

STARTS = 3


class Instance(TypedDict):
    costs: list[list[int]]


class _Paint(NamedTuple):
    base: int
    shade: int
    heat: int


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    paints = [
        _Paint(rng.randrange(5), rng.randrange(40), rng.randrange(30))
        for _ in range(rng.randint(36, 44))
    ]
    return {"costs": [[0 if a is b else _cost(a, b, rng) for b in paints] for a in paints]}


def _cost(old: _Paint, new: _Paint, rng: random.Random) -> int:
    """A new base needs a flush, a lighter shade a wash, and a lower heat a wait."""
    flush = 15 * (old.base != new.base)
    return flush + max(old.shade - new.shade, 0) + max(old.heat - new.heat, 0) + rng.randint(1, 20)


def objective(instance: Instance, answer: object) -> int:
    return cycle_cost(instance["costs"], permutation(answer, len(instance["costs"]), "product"))


def baseline(instance: Instance) -> list[int]:
    return nearest_neighbour(instance["costs"], 0)


def reference(instance: Instance) -> list[int]:
    costs = instance["costs"]
    starts = range(len(costs))[:STARTS]
    cycles = (_swap_stretches(costs, nearest_neighbour(costs, start)) for start in starts)
    return min(cycles, key=lambda order: cycle_cost(costs, order))


def _swap_stretches(costs: list[list[int]], order: list[int]) -> list[int]:
    """Cuts after places a < b < c and swaps the two stretches between: 3-opt with no reversal."""
    matrix = np.array(costs)
    first, second, third = np.ix_(*[range(len(order))] * 3)
    in_order = (first < second) & (second < third)
    while True:
        links = matrix[order][:, [*order[1:], order[0]]]
        relink = links - links.diagonal()[:, None]
        change = (relink[:, :, None] + relink + relink.T[:, None, :]) * in_order
        a, b, c = np.unravel_index(change.argmin(), change.shape)
        if change[a, b, c] >= 0:
            return order
        order[a + 1 : c + 1] = order[b + 1 : c + 1] + order[a + 1 : b + 1]


TASK = Task("changeover", STATEMENT, generate, grader(objective, baseline, reference))
