"""Facility layout: the quadratic assignment problem."""

import random
from itertools import combinations
from typing import TypedDict

import numpy as np

from rsi.tasks.builtin.grading import grader, permutation
from rsi.tasks.task import Task

STATEMENT = """\
Give each department a room of its own. Goods flow between departments, and carrying them costs the
flow times the distance between the two rooms. Make the total cost small.

The instance is an object with two symmetric matrices of integers, of one size and with 0 on their
diagonals. Departments and rooms are counted from 0.
- "flows": flows[a][b] is the flow between departments a and b.
- "distances": distances[r][s] is the distance between rooms r and s.

The answer is a list with each department's room, every room once, such as [2, 0, 1]. Its cost is
the sum over all pairs a < b of flows[a][b] * distances[answer[a]][answer[b]].

The score is linear in the cost: 0 at that of giving department 0 room 0, department 1 room 1, and
so on, or worse, and 1 at the best of 20 random plans improved by swapping two departments until no
swap helps. Cheaper plans score above 1, invalid answers 0.
"""

ROOMS, WIDTH = 24, 6
STARTS = 20


class Instance(TypedDict):
    flows: list[list[int]]
    distances: list[list[int]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    flows = [[0] * ROOMS for _ in range(ROOMS)]
    for a, b in combinations(range(ROOMS), 2):
        flows[a][b] = flows[b][a] = rng.randint(1, 9) if rng.random() < 0.3 else 0
    rooms = [divmod(cell, WIDTH) for cell in rng.sample(range(WIDTH * WIDTH), ROOMS)]
    distances = [[abs(x - u) + abs(y - v) for u, v in rooms] for x, y in rooms]
    return {"flows": flows, "distances": distances}


def objective(instance: Instance, answer: object) -> int:
    flows, distances = instance["flows"], instance["distances"]
    rooms = permutation(answer, len(flows), "room")
    pairs = combinations(range(len(rooms)), 2)
    return sum(flows[a][b] * distances[rooms[a]][rooms[b]] for a, b in pairs)


def baseline(instance: Instance) -> list[int]:
    return list(range(len(instance["flows"])))


def reference(instance: Instance) -> list[int]:
    rng, rooms = random.Random(0), baseline(instance)
    plans = (_swap_pairs(instance, rng.sample(rooms, len(rooms))) for _ in range(STARTS))
    return min(plans, key=lambda plan: objective(instance, plan))


def _swap_pairs(instance: Instance, rooms: list[int]) -> list[int]:
    flows, distances = np.array(instance["flows"]), np.array(instance["distances"])
    while True:
        apart = distances[rooms][:, rooms]
        cost_at = flows @ apart  # of department a's flows, were it in b's room
        moving = cost_at - cost_at.diagonal()[:, None]
        change = moving + moving.T + 2 * flows * apart
        a, b = divmod(int(change.argmin()), len(rooms))
        if change[a, b] >= 0:
            return rooms
        rooms[a], rooms[b] = rooms[b], rooms[a]


TASK = Task("floor-plan", STATEMENT, generate, grader(objective, baseline, reference))
