"""From the numbers that the statistics pick to the instances that a solver meets."""

import hmac
from functools import lru_cache

from rsi.loop.setup import Setup
from rsi.tasks.task import SEED_LIMIT, Problem

_HALF = SEED_LIMIT // 2
_REMEMBERED = 32  # paired runs come close together


class Instances:
    """No generator's seed can be foreseen, or traced back, without the hidden seed."""

    def __init__(self, setup: Setup) -> None:
        self._suite = setup.suite
        self._secret = setup.workspace.hidden_seed.read_bytes()
        self.draw = lru_cache(_REMEMBERED)(self._draw)

    def _draw(self, name: str, number: int, hidden: bool, sealed: bool = False) -> Problem:
        """`sealed` matters only to a finite task: any other has new instances for every use."""
        task, number = self._suite.resolve(name, number)
        if parts := task.seeds:
            seeds = parts["sealed" if sealed else "hidden" if hidden else "practice"]
            return task.draw(seeds[number % len(seeds)])
        digest = hmac.digest(self._secret, f"{hidden} {number} {task.name}".encode(), "sha256")
        # Each set has half of the seeds, so that no hidden instance is ever practised on.
        return task.draw(int.from_bytes(digest) % _HALF + _HALF * hidden)
