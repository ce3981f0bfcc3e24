"""Tries a changed solver alone, before anything is spent on measuring it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Self

from rsi.loop.scorer import Scorer
from rsi.stats.plan import Job
from rsi.store.runs import Purpose, StoredRun
from rsi.trees.tree import Tree

TRIES = 3


@dataclass(frozen=True)
class Suspect:
    tree: Tree
    parent: Tree
    instances: Sequence[tuple[str, int]]  # of practice; as many as those of any suspect beside it

    @classmethod
    def on_fresh_instances(cls, tree: Tree, parent: Tree, tasks: Sequence[str]) -> Self:
        rng = random.Random(tree.id)
        order = islice(cycle(rng.sample(tasks, len(tasks))), TRIES)
        return cls(tree, parent, [(task, rng.getrandbits(31)) for task in order])


def new_failures(
    scorer: Scorer, suspects: Sequence[Suspect], purpose: Purpose = Purpose.SMOKE
) -> dict[Tree, StoredRun]:
    """A failed run of each tree that fails on all of its instances, where its parent fails on none.

    Anything less may be the parent's own habit, which is for practice to weigh. The suspects run
    side by side, each only until it is cleared.
    """
    failures: dict[Tree, StoredRun] = {}
    for turn in range(len(suspects[0].instances) if suspects else 0):
        runs = scorer.run(purpose, [Job(each.tree, *each.instances[turn]) for each in suspects])
        failures = {each.tree: run for each, run in zip(suspects, runs, strict=True) if run.failed}
        suspects = [each for each in suspects if each.tree in failures]
    for turn in range(len(suspects[0].instances) if suspects else 0):
        runs = scorer.run(purpose, [Job(each.parent, *each.instances[turn]) for each in suspects])
        suspects = [each for each, run in zip(suspects, runs, strict=True) if not run.failed]
    return {each.tree: failures[each.tree] for each in suspects}
