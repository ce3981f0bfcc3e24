"""The proposals on trial, and what the runs so far say of their score and cost."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple

import numpy as np

from rsi.stats.effects import Effects, differences
from rsi.stats.noise import Average
from rsi.stats.plan import Outcome, S
from rsi.stats.prior import Array
from rsi.stats.rig import Fate, Standing

CLEAR = 2.5  # errors by which a saving must stand out


@dataclass(eq=False)
class Trial(Generic[S]):
    proposal: S
    alone: S  # the working line with this proposal and no other
    retried: bool = False  # it has been in a line that the gate refused
    runs: int = 0
    failures: int = 0
    ties: int = 0  # runs that scored just as their partner did
    rivals: set["Trial[S]"] = field(default_factory=set)  # those that it conflicts with


class Mix(NamedTuple, Generic[S]):
    """The working line with some of the proposals on trial."""

    solver: S
    members: tuple[Trial[S], ...] = ()


class Heat(NamedTuple, Generic[S]):
    """One instance, and the one or two mixes that run on it."""

    task: str
    seed: int
    mixes: tuple[Mix[S], ...]


Result = tuple[Heat[S], Sequence[Outcome]]


class Panel(Generic[S]):
    """Entry i of `score` and `thrift` belongs to trial i."""

    def __init__(self) -> None:
        self.trials: list[Trial[S]] = []
        self.score = Effects()
        self.thrift: Effects | None = None  # minus log cost, once a run has had a cost
        self.conflict = Average(200, value=0.2, weight=2)  # the share of pairs that do not merge
        self._cost_unit = 0.0

    def add(self, trials: Sequence[Trial[S]]) -> None:
        self.trials += trials
        for effects in self._effects:
            effects.add(len(trials))

    def remove(self, leaving: Sequence[Trial[S]], folded: Trial[S] | None = None) -> None:
        if not leaving:
            return
        places = [self.trials.index(trial) for trial in leaving]
        for effects in self._effects:
            effects.remove(places, self.trials.index(folded) if folded else None)
        self.trials = [trial for trial in self.trials if trial not in leaving]
        for trial in self.trials:
            trial.rivals.difference_update(leaving)

    def age(self) -> None:
        for effects in self._effects:
            effects.age()

    def record(self, results: Sequence[Result[S]]) -> None:
        """Heats that are all of one size."""
        if not results:
            return
        place = {trial: i for i, trial in enumerate(self.trials)}
        tasks = [heat.task for heat, _ in results]
        outcomes = [outcome for _, both in results for outcome in both]
        present = np.zeros((len(outcomes), len(place)))
        for run, mix in enumerate(mix for heat, _ in results for mix in heat.mixes):
            present[run, [place[trial] for trial in mix.members]] = 1
        scores = np.array([outcome.score for outcome in outcomes]).reshape(len(tasks), -1)
        self._tally(present, scores, outcomes)
        by_heat = present.reshape(*scores.shape, len(place))
        self.score.observe(tasks, by_heat, scores)
        if (costs := self._log_costs(outcomes)) is not None:
            if self.thrift is None:
                self.thrift = Effects()
                self.thrift.add(len(place))
            self.thrift.observe(tasks, by_heat, -costs.reshape(scores.shape))

    def savings(self, errors: float = 0.0) -> Array:
        """The share of the cost that each saves, taken this many errors above the estimate."""
        if self.thrift is None:
            return np.zeros(len(self.trials))
        return -np.expm1(-np.maximum(self.thrift.gain + errors * self.thrift.error, 0))

    def clear_savings(self) -> Array:
        return self.savings() * (self.savings(-CLEAR) > 0)

    def standing(self, trial: Trial[S], fate: Fate) -> Standing[S]:
        i = self.trials.index(trial)
        figures = (self.score.gain[i], self.score.error[i], self.clear_savings()[i])
        gain, error, saving = map(float, figures)
        return Standing(trial.proposal, fate, gain, error, saving, trial.runs)

    def standings(self, fate: Fate) -> list[Standing[S]]:
        figures = (self.score.gain, self.score.error, self.clear_savings())
        return [
            Standing(trial.proposal, fate, gain, error, saving, trial.runs)
            for trial, gain, error, saving in zip(
                self.trials, *(each.tolist() for each in figures), strict=True
            )
        ]

    def paired_sd(self, trial: Trial[S]) -> float:
        """Of one instance's difference between the line with and without it."""
        if trial.ties == trial.runs:
            return 0.0
        return math.sqrt(2) * float(self.score.scale[self.trials.index(trial)])

    def save(self, name: Callable[[S], str]) -> dict[str, Any]:
        return {
            "trials": [
                [name(t.proposal), name(t.alone), t.retried, t.runs, t.failures, t.ties]
                for t in self.trials
            ],
            "score": self.score.save(),
            "thrift": self.thrift and self.thrift.save(),
            "conflict": [self.conflict.value, self.conflict.weight],
        }

    @classmethod
    def restore(cls, saved: Mapping[str, Any], solver: Callable[[str], S]) -> "Panel[S]":
        panel = cls()
        panel.trials = [Trial(solver(a), solver(b), *rest) for a, b, *rest in saved["trials"]]
        panel.score = Effects.restore(saved["score"])
        panel.thrift = saved["thrift"] and Effects.restore(saved["thrift"])
        panel.conflict.value, panel.conflict.weight = saved["conflict"]
        return panel

    @property
    def _effects(self) -> list[Effects]:
        return [self.score, self.thrift] if self.thrift else [self.score]

    def _tally(self, present: Array, scores: Array, outcomes: Sequence[Outcome]) -> None:
        counted = np.zeros((3, len(outcomes)))
        counted[0], counted[1] = 1, [outcome.failed for outcome in outcomes]
        if scores.shape[1] == 2:
            counted[2] = np.repeat(differences(scores) == 0, 2)
        counts = (counted @ present).T.astype(int).tolist()
        for trial, (runs, failures, ties) in zip(self.trials, counts, strict=True):
            trial.runs += runs
            trial.failures += failures
            trial.ties += ties

    def _log_costs(self, outcomes: Sequence[Outcome]) -> Array | None:
        """As good as a logarithm, but finite for a run that cost nothing."""
        if any(outcome.cost is None for outcome in outcomes):
            return None
        costs = np.array([outcome.cost for outcome in outcomes], dtype=float)
        self._cost_unit = self._cost_unit or float(costs.mean()) / 100
        return np.arcsinh(costs / self._cost_unit) if self._cost_unit else None
