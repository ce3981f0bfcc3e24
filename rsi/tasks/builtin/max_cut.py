"""Weighted maximum cut."""

import random
from itertools import combinations
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from rsi.tasks.builtin.grading import grader, labels
from rsi.tasks.task import Task

STATEMENT = """\
Put each node of a graph on one of two sides. Make the total weight of the edges that cross from one
side to the other large.

The instance is an object. Nodes are counted from 0.
- "nodes": how many nodes there are.
- "edges": triples of integers [a, b, weight], each an undirected edge between two different nodes.

The answer is a list with each node's side, 0 or 1, such as [0, 1, 1].

The score is linear in the crossing weight: 0 at that of putting each node in turn on the side that
cuts more of its edges to earlier nodes, or worse, and 1 at that of 1,000 steps of tabu search from
there. Heavier cuts score above 1, invalid answers 0.
"""

NODES, EDGES = 100, 400
STEPS, TENURE = 1000, 12


class Instance(TypedDict):
    nodes: int
    edges: list[list[int]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    pairs = sorted(rng.sample(list(combinations(range(NODES), 2)), EDGES))
    return {"nodes": NODES, "edges": [[a, b, rng.randint(1, 9)] for a, b in pairs]}


def objective(instance: Instance, answer: object) -> int:
    sides = labels(answer, instance["nodes"], "node", range(2), "side")
    return sum(weight for a, b, weight in instance["edges"] if sides[a] != sides[b])


def baseline(instance: Instance) -> list[int]:
    signs = np.zeros(instance["nodes"], dtype=np.int64)
    for node, weights in enumerate(_weights(instance)):
        signs[node] = 1 if weights @ signs < 0 else -1
    return [int(sign > 0) for sign in signs]


def reference(instance: Instance) -> list[int]:
    """Flips the best node that has not been flipped lately, even at a loss."""
    weights, signs = _weights(instance), 2 * np.array(baseline(instance)) - 1
    pull, free_at = weights @ signs, np.zeros_like(signs)
    best, gain, best_gain = signs.copy(), 0, 0
    rng = random.Random(0)
    for step in range(STEPS):
        node = np.where(free_at <= step, signs * pull, -np.inf).argmax()
        gain += signs[node] * pull[node]
        signs[node] *= -1
        pull += 2 * signs[node] * weights[node]
        free_at[node] = step + rng.randint(TENURE // 2, 2 * TENURE)
        if gain > best_gain:
            best, best_gain = signs.copy(), gain
    return [int(sign > 0) for sign in best]


def _weights(instance: Instance) -> NDArray[np.int64]:
    weights = np.zeros((instance["nodes"], instance["nodes"]), dtype=np.int64)
    for a, b, weight in instance["edges"]:
        weights[a, b] += weight
    return weights + weights.T


TASK = Task("max-cut", STATEMENT, generate, grader(objective, baseline, reference, "max"))
