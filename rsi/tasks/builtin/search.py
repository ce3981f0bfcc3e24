"""The searches that references share. They count steps, not time, so a score never varies."""

import random
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")
Matrix = Sequence[Sequence[int]]


def local_search(
    start: T, change: Callable[[T, random.Random], T], cost: Callable[[T], int], steps: int
) -> T:
    """Tries random changes, and keeps each one that is no worse."""
    rng = random.Random(0)
    best, lowest = start, cost(start)
    for _ in range(steps):
        tried = change(best, rng)
        if (found := cost(tried)) <= lowest:
            best, lowest = tried, found
    return best


def move_one(order: list[int], rng: random.Random) -> list[int]:
    moved = order.copy()
    moved.insert(rng.randrange(len(order)), moved.pop(rng.randrange(len(order))))
    return moved


def nearest_neighbour(costs: Matrix, start: int) -> list[int]:
    order, waiting = [start], [stop for stop in range(len(costs)) if stop != start]
    while waiting:
        order.append(min(waiting, key=costs[order[-1]].__getitem__))
        waiting.remove(order[-1])
    return order


def cycle_cost(costs: Matrix, order: Sequence[int]) -> int:
    return sum(costs[a][b] for a, b in pairwise([*order, order[0]]))


def neighbour_masks(count: int, edges: Matrix) -> list[int]:
    """Bit b of entry a is set where an edge joins a and b."""
    masks = [0] * count
    for a, b in edges:
        masks[a] |= 1 << b
        masks[b] |= 1 << a
    return masks
