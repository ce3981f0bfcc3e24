"""How many proposals to hold, and when a trial has gone on long enough.

A trial goes on while further evidence on it is worth more, run for run, than buying and trying a
new proposal. So trials are short where proposals are cheap, and long where they are dear.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rsi.stats.panel import CLEAR, Panel, Trial
from rsi.stats.prior import Array, worth
from rsi.stats.rig import Fate
from rsi.stats.rule import LEAST_SAVING, MARGIN

WIDEST = 24
RIVALS = 2.5  # each fold ends the trials that conflict with it; hold no more than costs this many
NARROWEST = 4  # among fewer, mixing gains nothing over a race
STAKE = 300  # runs' worth of proposals to hold at once; dear ones should build on each other
TAPER = 3

HASTE = 1.0
LEAST_WORTH = 2e-5  # in noise sds per unit of evidence; ends a trial when nothing else would
LIKELY = 0.5
FEWEST_RUNS = 6
COVERED_TASKS = 12  # a fold waits until it has met this many tasks, or all
TIED_RUNS = (12, 36)  # a run on every task, within these limits, shows that nothing changed
COST_RUNS = 48  # the longest wait for a likely saving to become clear


@dataclass(frozen=True)
class Review:
    fates: dict[Trial[Any], Fate]  # of the trials that should end, the best first
    urgency: dict[Trial[Any], float]  # what further evidence on each is worth


def width(conflict: float, price: float, left: float) -> int:
    """How many proposals to hold, where they can be mixed."""
    most = min(WIDEST, RIVALS / max(conflict, 1e-9), STAKE / max(price, 1e-9))
    return max(int(min(most, left / (TAPER * (price + 1)))), 1) if most >= NARROWEST else 1


def review(panel: Panel[Any], n_tasks: int, price: float | None, last: bool = False) -> Review:
    """`price` is that of a new proposal in units of evidence, or None if there will be none.

    At the `last` review of a round, whatever is more likely good than not is folded.
    """
    score, count = panel.score, len(panel.trials)
    # A clear saving is worth a loss of half the margin that the gate allows it.
    cheaper = panel.clear_savings() >= LEAST_SAVING
    bars = -MARGIN / 2 * cheaper
    rates = worth(
        np.vstack([score.belief.weights, score.prior.weights]),
        np.append(bars, 0),
        np.append(np.zeros(count), price or 0),
    )
    going_rate = LEAST_WORTH if price is None else max(HASTE * rates[-1], LEAST_WORTH)
    good = (score.belief.mean > bars) & (score.belief.chance_above(bars) >= LIKELY)
    may_save = _may_save(panel) & ~cheaper

    fates: dict[Trial[Any], Fate] = {}
    for i in np.argsort(-score.gain, kind="stable").tolist():
        trial, settled = panel.trials[i], rates[i] < going_rate
        if good[i] and (settled or last):
            if trial.runs >= _fewest_runs(n_tasks, last):
                fates[trial] = "folded"
        elif trial.runs and trial.ties == trial.runs and not cheaper[i]:
            if trial.runs >= np.clip(n_tasks, *TIED_RUNS) and not may_save[i]:
                fates[trial] = "no effect"
        elif settled and trial.runs >= 2 and not may_save[i]:
            fates[trial] = "crashed" if trial.failures == trial.runs else "dropped"
    return Review(fates, dict(zip(panel.trials, rates.tolist(), strict=False)))


def _fewest_runs(n_tasks: int, last: bool) -> int:
    return FEWEST_RUNS if last else max(FEWEST_RUNS, min(n_tasks, COVERED_TASKS))


def _may_save(panel: Panel[Any]) -> Array:
    """Not plainly worse, and with a fair chance of a saving that is not yet clear."""
    if panel.thrift is None:
        return np.zeros(len(panel.trials), dtype=bool)
    young = np.array([trial.runs < COST_RUNS for trial in panel.trials], dtype=bool)
    harmless = panel.score.gain + CLEAR / 2 * panel.score.error >= 0
    hopeful: Array = young & harmless & (panel.savings(1) >= LEAST_SAVING)
    return hopeful
