"""Paired effects: their interval, their sign test, and the power of a planned number of them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, chdtri, ndtr, stdtrit

from rsi.stats.claim import Cluster, Scale, Summary
from rsi.stats.plan import Outcome
from rsi.stats.total import CONFIDENCE, totals

_TAIL = (1 - CONFIDENCE) / 2
_DIGITS = 12  # so that rounding neither breaks a tie nor misses a threshold
_QUANTILES = 200


class Pair(NamedTuple):
    task: str
    instance: int
    control: float  # above zero, for a reduction
    treated: float


def summarise(pairs: Sequence[Pair], scale: Scale, cluster: Cluster) -> Summary:
    """There must be a pair. Those of one instance are repeats, and count once."""
    by_task = _without_repeats(pairs)
    effects = {task: [_effect(pair, scale) for pair in own] for task, own in by_task.items()}
    every = [effect for own in effects.values() for effect in own]
    means = {task: fmean(own) for task, own in effects.items()}
    interval = _t_interval(
        {t: [mean] for t, mean in means.items()} if cluster == "task" else effects
    )
    effect = fmean(means.values())
    if interval and scale == "reduction" and (left := 1 - effect) > 0:
        # Ratios are skewed, so the lower end is taken on their logarithm (the delta method).
        interval = 1 - left * math.exp((effect - interval[0]) / left), interval[1]
    if interval:
        pass_or_fail = all({pair.control, pair.treated} <= {0, 1} for pair in pairs)
        size = 1.0 if pass_or_fail or scale == "reduction" else max(map(abs, every))
        least = size * _unseen_share(len(every))
        interval = min(interval[0], effect - least), max(interval[1], effect + least)
    ahead, behind = sum(each > 0 for each in every), sum(each < 0 for each in every)
    return Summary(
        pairs=len(every),
        tasks=len(effects),
        control=fmean(fmean(pair.control for pair in own) for own in by_task.values()),
        treated=fmean(fmean(pair.treated for pair in own) for own in by_task.values()),
        effect=effect,
        interval=interval,
        median=round(median(every), _DIGITS),
        ahead=ahead,
        behind=behind,
        p=sign_test(ahead, behind),
        by_task=means,
    )


def sign_test(ahead: int, behind: int) -> float:
    """Exact and two-sided. Ties say nothing, and are left out."""
    return min(1.0, 2 * float(bdtr(min(ahead, behind), ahead + behind, 0.5)))


@dataclass(frozen=True)
class Design:
    """A planned stage, with normal effects."""

    tasks: int
    per_task: float  # pairs
    pair_sd: float  # within a task
    task_sd: float  # of the tasks' own mean effects
    cluster: Cluster
    size: float  # of one pair's effect, as `summarise` will take it

    def chance_to_clear(self, margin: float) -> float:
        """That the whole interval lies on the true side of a threshold this far from the truth."""
        pairs = self.tasks * self.per_task
        variance, freedom = self.pair_sd**2 / pairs, pairs - self.tasks
        if self.cluster == "task":
            variance += self.task_sd**2 / self.tasks
        if self.cluster == "task" or self.per_task <= 1:
            freedom = min(self.tasks, pairs) - 1
        if freedom < 1:
            return 0.0
        error = math.sqrt(variance)
        spreads = np.sqrt(chdtri(freedom, (np.arange(_QUANTILES) + 0.5) / _QUANTILES) / freedom)
        reaches = stdtrit(freedom, 1 - _TAIL) * error * spreads
        reaches = np.maximum(reaches, self.size * _unseen_share(pairs))
        return float(ndtr((margin - reaches) / error).mean())


def margin_of(effect: float, threshold: float, scale: Scale) -> float:
    """How far an effect is above a threshold, as the interval's lower end sees it."""
    if scale == "reduction" and max(effect, threshold) < 1:
        return (1 - effect) * math.log((1 - threshold) / (1 - effect))
    return effect - threshold


def _unseen_share(pairs: float) -> float:
    """So many pairs may miss this share of unlike ones altogether (Clopper and Pearson).

    No interval is narrower than that allows, or a few equal pairs would prove anything.
    """
    return 1 - math.pow(_TAIL, 1 / pairs)


def _without_repeats(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    repeats: dict[tuple[str, int], list[Pair]] = defaultdict(list)
    for pair in pairs:
        repeats[pair.task, pair.instance].append(pair)
    by_task: dict[str, list[Pair]] = defaultdict(list)
    for (task, instance), own in repeats.items():
        control, treated = fmean(p.control for p in own), fmean(p.treated for p in own)
        by_task[task].append(Pair(task, instance, control, treated))
    return by_task


def _effect(pair: Pair, scale: Scale) -> float:
    loss = pair.control - pair.treated
    effect = loss / pair.control if scale == "reduction" else loss if scale == "loss" else -loss
    return round(effect, _DIGITS) + 0.0  # and no negative zero


def _t_interval(effects: Mapping[str, Sequence[float]]) -> tuple[float, float] | None:
    runs = [(task, n, Outcome(e)) for task, own in effects.items() for n, e in enumerate(own)]
    if len(effects) == len(runs) == 1:
        return None
    return totals([[(task, n, Outcome(0)) for task, n, _ in runs], runs])[1].interval
