"""Capacitated vehicle routing."""

import math
import random
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import TypedDict

from rsi.tasks.builtin.grading import partition, scaled
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Vans leave a depot, deliver to customers and return. Make the total distance driven small.

The instance is an object. Place 0 is the depot, and places 1 to n are the customers.
- "capacity": the most that one van can carry.
- "demands": what each place needs. The depot needs 0, and no demand exceeds the capacity.
- "distances": a matrix; distances[a][b] is the distance from place a to place b.
- "coordinates": each place's [x, y], or null where only the distances are known.

The answer is a list of routes, such as [[3, 1], [2]]. A route is a non-empty list of customers in
visiting order, without the depot. Each customer is on exactly one route, and a route's demands add
up to at most the capacity. There is no limit on the number of routes.

The score is linear in the total distance: 0 at that of one van for each customer, or worse, and 1
at that of Clarke and Wright's savings method. Shorter routes score above 1, invalid answers 0.
"""

SIDE = 1000


class Instance(TypedDict):
    capacity: int
    demands: list[int]
    coordinates: list[list[float]] | None
    distances: list[list[float]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    customers = rng.randint(40, 60)
    # Distinct cells of a grid, so that no two places are at distance 0.
    cells = rng.sample(range(SIDE * SIDE), customers + 1)
    coordinates: list[list[float]] = [[cell % SIDE, cell // SIDE] for cell in cells]
    return {
        "capacity": rng.randint(80, 160),
        "demands": [0] + [rng.randint(1, 30) for _ in range(customers)],
        "coordinates": coordinates,
        "distances": rounded_distances(coordinates),
    }


def rounded_distances(coordinates: Sequence[Sequence[float]]) -> list[list[float]]:
    """Straight lines, to the nearest integer with halves going up, as CVRPLIB counts them."""
    return [[int(math.dist(a, b) + 0.5) for b in coordinates] for a in coordinates]


def grade(instance: Instance, answer: object) -> float:
    length = objective(instance, answer)
    van_each = [[customer] for customer in _customers(instance)]
    return scaled(length, _length(instance, van_each), _length(instance, savings_routes(instance)))


def objective(instance: Instance, answer: object) -> float:
    """The total distance of a valid answer."""
    routes = partition(answer, _customers(instance), "route", "customer")
    for place, route in enumerate(routes, 1):
        if (load := _load(instance, route)) > instance["capacity"]:
            raise Invalid(f"route {place} carries {load}, over the capacity {instance['capacity']}")
    return _length(instance, routes)


def savings_routes(instance: Instance) -> list[list[int]]:
    """Clarke and Wright (1964): join two routes end to end, the largest saving first."""
    distance = instance["distances"]
    route_of = {customer: [customer] for customer in _customers(instance)}
    pairs = sorted(
        (distance[a][b] - distance[a][0] - distance[0][b], a, b)
        for a, b in combinations(route_of, 2)
    )
    for change, a, b in pairs:
        left, right = route_of[a], route_of[b]
        if change >= 0:
            break
        if left is right or a not in (left[0], left[-1]) or b not in (right[0], right[-1]):
            continue
        joined = (left if left[-1] == a else left[::-1]) + (right if right[0] == b else right[::-1])
        if _load(instance, joined) <= instance["capacity"]:
            route_of.update(dict.fromkeys(joined, joined))
    return [route for customer, route in route_of.items() if route[0] == customer]


def _customers(instance: Instance) -> range:
    return range(1, len(instance["demands"]))


def _load(instance: Instance, route: list[int]) -> int:
    return sum(instance["demands"][customer] for customer in route)


def _length(instance: Instance, routes: list[list[int]]) -> float:
    distance = instance["distances"]
    return sum(distance[a][b] for route in routes for a, b in pairwise([0, *route, 0]))


TASK = Task("van-dispatch", STATEMENT, generate, grade)
