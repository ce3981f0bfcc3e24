"""Which mixes run next, and on which instances.

Mixed proposals are dealt into two hands that run on the same fresh instance. The
difference between the two scores is evidence on every one of them, and holds no luck of the draw.
"""

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic

import numpy as np

from rsi.stats.noise import WILD, Average
from rsi.stats.panel import Heat, Mix, Panel, Trial
from rsi.stats.plan import Plan, S
from rsi.stats.prior import Array
from rsi.stats.rig import Rig
from rsi.stats.total import Total, side_by_side

BATCH = 3  # the fewest instances between two reviews
MIXED_BATCH = 0.5  # and in a mix, for each proposal
AUDITION = 4  # runs alone, where a newcomer might drown the others' evidence
DEAR = 64  # the price, in runs, beside which an audition costs little
RARE = 0.05  # wild proposals are not worth an audition for all, if they are fewer than this
LEAST_YIELD = 0.1  # of evidence from a run in a mix; a fair deal gives 0.5
WORTH_PAIRING = 2  # the luck ratio from which a race runs the line on every instance
LEVEL_SHARE = 0.4  # of a raced proposal's uncertainty, the most that the line's level may add
TIE = 1e-6  # a coin decides where the hands are this evenly matched
RACE_COST = 1.3  # runs for a unit of evidence in a race, those of the line included


class Lineup(Generic[S]):
    def __init__(self, panel: Panel[S], rig: Rig[S], tasks: Sequence[str], seed: int) -> None:
        self._panel, self._rig = panel, rig
        self._rng = random.Random(f"practice {seed}")
        self._tasks = self._rotate(tasks)
        self.runs_per_evidence = Average(3, value=1.0)

    def next(
        self, line: S, urgency: Mapping[Trial[S], float], price: float, left: float
    ) -> list[Heat[S]]:
        """Heats of one size, within `left` runs, which must be two or more."""
        trials = sorted(self._panel.trials, key=lambda trial: -urgency.get(trial, math.inf))
        if self._auditions(price) and (new := [t for t in trials if t.runs < AUDITION]):
            return self._race(line, new[0], left, audition=True)
        company = self._company(trials) if self._rig.merge and self._rig.mix else trials[:1]
        if len(company) < (2 if self._paired else 3) or self._confounded(trials[0]):
            return self._race(line, trials[0], left)
        count = self._count(company, MIXED_BATCH * len(company), 2, left)
        score, places = self._panel.score, [self._panel.trials.index(t) for t in company]
        tangle, doubt = score.tangle()[np.ix_(places, places)], score.belief.variance[places]
        hands = [self._deal(line, company, tangle, doubt) for _ in range(count)]
        seats = sum(len(mix.members) for both in hands for mix in both) / len(hands)
        self.runs_per_evidence.add(4 / seats, 1)
        return [self._heat(both) for both in hands]

    def alone(self, line: S, trial: Trial[S]) -> Plan[S, list[Total]]:
        """One proposal beside the line, on the next few tasks."""
        tasks, seed = list(itertools.islice(self._tasks, BATCH)), self._rng.getrandbits(62)
        return side_by_side((line, trial.alone), tasks, 1, seed, self._rig.sizes)

    @property
    def _paired(self) -> bool:
        return self._panel.score.noise.luck_ratio > WORTH_PAIRING

    def _auditions(self, price: float) -> bool:
        noise = self._panel.score.noise
        diverse = noise.diversity.value > (0.3 if self._paired else 1) and noise.wild.value > RARE
        return price >= DEAR or diverse or not noise.luck.weight

    def _confounded(self, trial: Trial[S]) -> bool:
        """Conflicts can force one deal again and again, which never tells its members apart."""
        evidence = self._panel.score.evidence[self._panel.trials.index(trial)]
        return trial.runs >= 2 * BATCH and bool(evidence < LEAST_YIELD * trial.runs)

    def _company(self, trials: Sequence[Trial[S]]) -> list[Trial[S]]:
        """The most urgent, and those with noise like its own."""
        scale = dict(zip(self._panel.trials, self._panel.score.scale.tolist(), strict=True))
        return [trial for trial in trials if 1 / WILD < scale[trial] / scale[trials[0]] < WILD]

    def _race(self, line: S, trial: Trial[S], left: float, audition: bool = False) -> list[Heat[S]]:
        """One proposal, with the line beside it where that helps more than it costs."""
        score = self._panel.score
        evidence = float(score.evidence[self._panel.trials.index(trial)])
        vague = score.level_variance * (evidence + BATCH) > LEVEL_SHARE
        mixes: tuple[Mix[S], ...] = (Mix(trial.alone, (trial,)),)
        if audition or self._paired or vague:
            mixes += (Mix(line),)
        if not audition or not self.runs_per_evidence.weight:
            cost = 4 if self._paired else RACE_COST * (1 + score.noise.luck_ratio)
            self.runs_per_evidence.add(cost, 1)
        return [self._heat(mixes) for _ in range(self._count([trial], 0, len(mixes), left))]

    def _count(self, trials: Sequence[Trial[S]], wanted: float, size: int, left: float) -> int:
        """More instances as the trials grow long, in waves that leave no worker idle."""
        youngest = min(trial.runs for trial in trials)
        count, workers = int(max(BATCH, wanted, youngest / 4)), self._rig.workers
        filled = math.ceil(count * size / workers) * workers // size
        return int(min(filled, left // size))

    def _deal(
        self, line: S, trials: Sequence[Trial[S]], tangle: Array, doubt: Array
    ) -> tuple[Mix[S], ...]:
        """Part those that have run together, above all the least known, and add this to `tangle`.

        A proposal that conflicts with both hands sits this one out.
        """
        merge = self._rig.merge
        assert merge
        solvers, signs = [line, line], np.zeros(len(trials))
        hands: tuple[list[Trial[S]], ...] = ([], [])
        for i, trial in enumerate(trials):
            lean = float(tangle[i] @ (signs * doubt)) + self._rng.uniform(-TIE, TIE)
            for side in (0, 1) if lean < 0 else (1, 0):
                if not trial.rivals.isdisjoint(hands[side]):
                    continue
                merged = merge(solvers[side], trial.proposal) if hands[side] else trial.alone
                if merged is not None:
                    solvers[side], signs[i] = merged, 1 - 2 * side
                    hands[side].append(trial)
                    break
        tangle += np.outer(signs, signs) / 2
        return tuple(Mix(solver, tuple(hand)) for solver, hand in zip(solvers, hands, strict=True))

    def _heat(self, mixes: tuple[Mix[S], ...]) -> Heat[S]:
        # Going second on an instance can be cheaper, so a coin decides who does.
        order = self._rng.choice((1, -1))
        return Heat(next(self._tasks), self._rng.getrandbits(31), mixes[::order])

    def _rotate(self, tasks: Sequence[str]) -> Iterator[str]:
        """Every task in turn, so that any stretch of runs weighs them alike."""
        return itertools.cycle(self._rng.sample(tasks, len(tasks)))
