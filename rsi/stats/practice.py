"""Practice: try proposals cheaply, and fold the good ones into the working line."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic

from rsi.stats.plan import S, follow
from rsi.stats.readiness import Claim
from rsi.stats.rig import RanDry, Rig, Standing
from rsi.stats.total import side_by_side


class Practice(Generic[S]):
    """The working line, the proposals on trial, and what has been learnt; it outlives a round."""

    def __init__(self, incumbent: S, tasks: Sequence[str]) -> None:
        self.tasks = list(tasks)
        self.replace(incumbent)

    def run(self, rig: Rig[S], seed: int) -> None:
        """One round's practice."""
        rng = random.Random(seed)
        per_task = math.ceil(16 / len(self.tasks))
        while rig.runs_left() >= rig.price() + 2 * per_task * len(self.tasks):
            try:
                proposal = rig.propose(self.line, self.on_trial)
            except RanDry:
                return
            if proposal is None:
                continue
            plan = side_by_side([self.line, proposal], self.tasks, per_task, rng.getrandbits(31))
            total = follow(plan, rig.measure)[1]
            error = total.error or 0.0
            won = total.gain > 2 * error
            fate = "folded" if won else "dropped"
            standing = Standing(proposal, fate, total.gain, error, 0.0, total.instances)  # type: ignore[arg-type]
            rig.observe(standing)
            if won:
                self.line = proposal
                self.folded.append(standing)

    @property
    def on_trial(self) -> list[Standing[S]]:
        return []

    def claim(self) -> Claim | None:
        """The line against the incumbent; None while the line is the incumbent itself."""
        if not self.folded:
            return None
        error = math.hypot(*(change.error for change in self.folded))
        return Claim(sum(change.gain for change in self.folded) - error, error, 0.0, None)

    def kept(self) -> None:
        """The gate kept the line, so it is the incumbent now."""
        self.replace(self.line)

    def refused(self, gain: float) -> None:
        """The gate refused the line, having measured this gain."""
        self.replace(self.incumbent)

    def replace(self, incumbent: S) -> None:
        """The incumbent was replaced from outside."""
        self.incumbent = self.line = incumbent
        self.folded: list[Standing[S]] = []  # the proposals that make up the line, oldest first

    def save(self, name: Callable[[S], str]) -> dict[str, Any]:
        """As JSON, of bounded size."""
        return {"incumbent": name(self.incumbent)}

    @classmethod
    def restore(
        cls, saved: Mapping[str, Any], tasks: Sequence[str], solver: Callable[[str], S]
    ) -> "Practice[S]":
        """The inverse of `save`."""
        return cls(solver(saved["incumbent"]), tasks)
