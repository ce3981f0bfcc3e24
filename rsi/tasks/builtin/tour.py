"""The travelling salesman problem."""

import math
import random
from itertools import pairwise
from typing import TypedDict

import numpy as np

from rsi.tasks.builtin.grading import grader, permutation
from rsi.tasks.builtin.search import cycle_cost, nearest_neighbour
from rsi.tasks.task import Task

STATEMENT = """\
Visit every city once and return to the first. Make the tour short.

The instance is an object. Cities are counted from 0, and exactly one of the two fields is null.
- "coordinates": each city's [x, y]. The distance between two cities is the straight line, rounded
  to the nearest integer: int(math.dist(a, b) + 0.5).
- "distances": a symmetric matrix of integers; distances[a][b] is the distance from city a to city
  b.

The answer is a list of all the cities in visiting order, each once, such as [0, 2, 1]. Do not
repeat the first city at the end: the way back to it is counted anyway.

The score is linear in the tour's length: 0 at that of always going to the nearest unvisited city,
from city 0, or worse, and 1 at the best of 8 such tours improved by 2-opt. Shorter tours score
above 1, invalid answers 0.
"""

SIDE = 1000
STARTS = 8


class Instance(TypedDict):
    coordinates: list[list[float]] | None
    distances: list[list[int]] | None


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    cells = rng.sample(range(SIDE * SIDE), rng.randint(80, 100))
    return {"coordinates": [[cell % SIDE, cell // SIDE] for cell in cells], "distances": None}


def objective(instance: Instance, answer: object) -> int:
    order = permutation(answer, _cities(instance), "city")
    return sum(_distance(instance, a, b) for a, b in pairwise([*order, order[0]]))


def baseline(instance: Instance) -> list[int]:
    return nearest_neighbour(_matrix(instance), 0)


def reference(instance: Instance) -> list[int]:
    matrix = _matrix(instance)
    starts = range(len(matrix))[:STARTS]
    tours = (_two_opt(matrix, nearest_neighbour(matrix, start)) for start in starts)
    return min(tours, key=lambda order: cycle_cost(matrix, order))


def _two_opt(matrix: list[list[int]], order: list[int]) -> list[int]:
    """Reverses the stretch that saves most, until none saves anything."""
    distances = np.array(matrix)
    while True:
        closed = [*order, order[0]]
        between = distances[closed][:, closed]
        legs = between.diagonal(1)
        change = np.triu(between[:-1, :-1] + between[1:, 1:] - legs - legs[:, None], 2)
        a, b = divmod(int(change.argmin()), len(order))
        if change[a, b] >= 0:
            return order
        order[a + 1 : b + 1] = order[b:a:-1]


def _cities(instance: Instance) -> int:
    return len(instance["coordinates"] or instance["distances"] or [])


def _distance(instance: Instance, a: int, b: int) -> int:
    if points := instance["coordinates"]:
        return int(math.dist(points[a], points[b]) + 0.5)
    return (instance["distances"] or [])[a][b]


def _matrix(instance: Instance) -> list[list[int]]:
    cities = range(_cities(instance))
    return [[_distance(instance, a, b) for b in cities] for a in cities]


TASK = Task("tour", STATEMENT, generate, grader(objective, baseline, reference))
