"""The working line: the incumbent, the proposals folded into it, and what they claim together."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from rsi.stats.plan import S
from rsi.stats.readiness import Claim
from rsi.stats.rig import Standing

LONGEST = 200  # folds that are remembered by name; the claim counts them all


@dataclass(frozen=True)
class Fold(Generic[S]):
    standing: Standing[S]
    retried: bool  # it has been in a line that the gate refused


@dataclass
class Line(Generic[S]):
    incumbent: S
    solver: S
    folds: list[Fold[S]] = field(default_factory=list)
    gain: float = 0.0
    error: float = 0.0
    saving: float = 0.0
    paired_sd: float = 0.0
    tried: int = 0  # proposals that no keep has made up for
    # Set once the gate has refused it, to what it was then credited with.
    refused_gain: float | None = None
    refused_saving: float = 0.0

    def fold(self, solver: S, fold: Fold[S], paired_sd: float, chaotic: bool) -> None:
        """Where noise is `chaotic`, any change draws it anew, so further changes add none."""
        self.solver, self.folds = solver, [*self.folds, fold][-LONGEST:]
        self.gain += fold.standing.gain
        self.error = math.hypot(self.error, fold.standing.error)
        self.saving = 1 - (1 - self.saving) * (1 - fold.standing.saving)
        self.paired_sd = (max if chaotic else math.hypot)(self.paired_sd, paired_sd)

    def weigh_in(self, gain: float, error: float) -> None:
        """A fresh measurement of the whole line."""
        share = self.error**2 / (self.error**2 + error**2)
        self.gain += share * (gain - self.gain)
        self.error *= math.sqrt(1 - share)

    def claim(self) -> Claim | None:
        """After a refusal, none until practice has found as much again as the line was left."""
        if not self.folds:
            return None
        if self.refused_gain is not None:
            smarter = self.gain >= 2 * self.refused_gain
            if not (smarter or self.saving > self.refused_saving):
                return None
        return Claim(self.gain, self.error, self.saving, self.paired_sd)

    def mark_down(self, measured: float) -> None:
        self.refused_gain = self.gain = min(self.gain, measured)
        self.refused_saving = self.saving

    def save(self, name: Callable[[S], str]) -> dict[str, Any]:
        folds = [
            [vars(fold.standing) | {"proposal": name(fold.standing.proposal)}, fold.retried]
            for fold in self.folds
        ]
        names = {"incumbent": name(self.incumbent), "solver": name(self.solver)}
        return vars(self) | names | {"folds": folds}

    @classmethod
    def restore(cls, saved: Mapping[str, Any], solver: Callable[[str], S]) -> "Line[S]":
        folds = [
            Fold(replace(Standing(**standing), proposal=solver(standing["proposal"])), retried)
            for standing, retried in saved["folds"]
        ]
        solvers = {key: solver(saved[key]) for key in ("incumbent", "solver")}
        return cls(**{**saved, **solvers, "folds": folds})
