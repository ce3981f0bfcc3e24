"""Tries a changed solver alone, before anything is spent on measuring it."""

import random
from collections.abc import Sequence
from itertools import cycle, islice

from rsi.loop.scorer import Scorer
from rsi.stats.plan import Job
from rsi.store.runs import Purpose, StoredRun
from rsi.trees.tree import Tree

TRIES = 3


def fresh_instances(tasks: Sequence[str], tree: Tree) -> list[tuple[str, int]]:
    rng = random.Random(tree.id)
    order = cycle(rng.sample(tasks, len(tasks)))
    return [(task, rng.getrandbits(31)) for task in islice(order, TRIES)]


def new_failure(
    scorer: Scorer,
    tree: Tree,
    parent: Tree,
    instances: Sequence[tuple[str, int]],
    purpose: Purpose = Purpose.SMOKE,
) -> StoredRun | None:
    """A failed run, if `tree` fails on all these practice instances and its parent on none.

    Anything less may be the parent's own habit, which is for practice to weigh.
    """

    def run(solver: Tree, instance: tuple[str, int]) -> StoredRun:
        return scorer.run(purpose, [Job(solver, *instance)])[0]

    failure = None
    for instance in instances:
        if not (failure := run(tree, instance)).failed:
            return None
    return None if any(run(parent, instance).failed for instance in instances) else failure
