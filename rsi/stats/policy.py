"""How many proposals to hold, and when a trial has gone on long enough.

A trial goes on while further evidence on it is worth more, run for run, than buying and trying a
new proposal. So trials are short where proposals are cheap, and long where they are dear.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsi.stats.panel import CLEAR, Panel, Trial
from rsi.stats.prior import worth
from rsi.stats.readiness import Claim
from rsi.stats.rig import Fate
from rsi.stats.rule import LEAST_SAVING, MARGIN

WIDEST = 24
NARROWEST = 4  # among fewer, mixing gains nothing over a race
MOST_CONFLICT = 0.6  # where more pairs than this conflict, two hands hold too few
OVERLAP = 0.1  # pairs that merge, but mend the same thing; too rare to measure, so assumed
LINGER = 1.25  # good proposals stay on trial longer than the usual one
TAPER = 3  # hold no more than what is left could buy this many times over

PLATEAU = 1000  # proposals without a keep
PATIENCE = 30  # there, a trial goes on for evidence that is worth this much less
HIGHEST_BAR = 0.05  # and a fold must be expected to gain this many noise sds
LEAST_WORTH = 2e-5  # in noise sds per unit of evidence; ends a trial when nothing else would
FEWEST_RUNS = 6
COVERED_TASKS = 12  # a fold waits until it has met this many tasks, or all
TIED_RUNS = (12, 36)  # a run on every task, within these limits, shows that nothing changed
COST_RUNS = 48  # the longest wait for a likely saving to become clear


@dataclass(frozen=True)
class Field:
    """What there is to practise on, and how that has gone."""

    tasks: int
    instances: float  # once a trial has had as many runs, more would only repeat them
    fruitless: int  # proposals of earlier rounds that no keep has made up for

    @property
    def wariness(self) -> float:
        """From 0 to 1. On a plateau, short trials bury the rare gain among folds that do none."""
        return min(self.fruitless / PLATEAU, 1)


@dataclass(frozen=True)
class Review:
    fates: dict[Trial[Any], Fate]  # of the trials that should end, the best first
    urgency: dict[Trial[Any], float]  # what further evidence on each is worth


def width(panel: Panel[Any], price: float, left: float) -> int:
    """How many proposals to hold, where they can be mixed.

    With w of them, a trial takes 4 / w runs for each unit of evidence, and loses a share of its
    gain, growing with w, to others that are folded meanwhile. The square root balances the two.
    """
    prior = panel.score.prior
    if panel.conflict.value > MOST_CONFLICT:
        return 1
    loss = LINGER * prior.helpful * _interference(panel)
    balanced = math.sqrt(4 * prior.usual_evidence / (loss * (price + 1)))
    return max(int(min(max(balanced, NARROWEST), WIDEST, left / (TAPER * (price + 1)))), 1)


def _interference(panel: Panel[Any]) -> float:
    """The chance that folding one proposal spoils another that was written beside it."""
    return panel.conflict.value + OVERLAP


def fruitless_after(tried: int, claim: Claim | None) -> int:
    """A small keep may be a false one, and is no sign that a plateau has ended."""
    if claim is None or not claim.paired_sd:
        return 0
    progress = max(claim.gain / claim.paired_sd, claim.saving, 0)
    return int(max(min(tried, PLATEAU) - PLATEAU * progress, 0))


def review(
    panel: Panel[Any], field: Field, price: float | None = None, last: bool = False
) -> Review:
    """`price` is that of a new proposal in units of evidence, or None if there will be none.

    At the `last` review of a round, whatever is expected to help is folded.
    """
    score, count = panel.score, len(panel.trials)
    # A clear saving is worth a loss of half the margin that the gate allows it.
    cheaper = panel.clear_savings() >= LEAST_SAVING
    bar, patience = HIGHEST_BAR * field.wariness, PATIENCE**field.wariness
    bars = np.where(cheaper, -MARGIN / 2, bar)
    rates = worth(
        np.vstack([score.belief.weights, score.prior.weights]),
        np.append(bars, bar),
        np.append(np.zeros(count), price or 0),
    )
    good = score.belief.mean > bars
    going_rates = np.full(count, LEAST_WORTH)
    if price is not None:
        # In a crowd a new proposal is worth less, and a good one spoils others while it waits.
        crowding = math.sqrt(1 + max(count - 1, 0) * _interference(panel))
        going_rates = going_rates.clip(rates[-1] * np.where(good, crowding, 1 / crowding))
    going_rates /= patience
    may_save = _may_save(panel) & ~cheaper

    fates: dict[Trial[Any], Fate] = {}
    for i in np.argsort(-score.gain, kind="stable").tolist():
        trial = panel.trials[i]
        settled = rates[i] < going_rates[i] or trial.runs >= max(field.instances, FEWEST_RUNS)
        if good[i] and (settled or last):
            if trial.runs >= _fewest_runs(field.tasks, last) and score.evidence[i] >= 1:
                fates[trial] = "folded"
        elif trial.runs and trial.ties == trial.runs and not cheaper[i]:
            if trial.runs >= np.clip(field.tasks, *TIED_RUNS) and not may_save[i]:
                fates[trial] = "no effect"
        elif settled and trial.runs >= 2 and not may_save[i]:
            fates[trial] = "crashed" if trial.failures == trial.runs else "dropped"
    # One that only waits for a rival's trial to end must not take that rival's runs.
    urgency = dict(zip(panel.trials, rates.tolist(), strict=False)) | dict.fromkeys(fates, -1.0)
    return Review(fates, urgency)


def _fewest_runs(n_tasks: int, last: bool) -> int:
    return FEWEST_RUNS if last else max(FEWEST_RUNS, min(n_tasks, COVERED_TASKS))


def _may_save(panel: Panel[Any]) -> NDArray[np.bool_]:
    """Not plainly worse, and with a fair chance of a saving that is not yet clear."""
    if panel.thrift is None:
        return np.zeros(len(panel.trials), dtype=bool)
    young = np.array([trial.runs < COST_RUNS for trial in panel.trials], dtype=bool)
    harmless = panel.score.gain + CLEAR / 2 * panel.score.error >= 0
    hopeful: NDArray[np.bool_] = young & harmless & (panel.savings(1) >= LEAST_SAVING)
    return hopeful
