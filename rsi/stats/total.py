"""Honest totals: solvers side by side on fresh instances, in runs that choose nothing."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from scipy.special import stdtrit

from rsi.stats.plan import Job, Outcome, Plan, S
from rsi.stats.pool import ENDLESS, Sizes, draw

CONFIDENCE = 0.95

Instance = tuple[str, int]
"""A task and a seed."""

Runs = Iterable[tuple[str, int, Outcome]]
"""One solver's runs: task, seed and outcome."""


@dataclass(frozen=True)
class Total:
    """One solver's figures, and its gain over the first. Every task weighs the same."""

    score: float
    cost: float | None
    gain: float
    error: float | None  # None, like the two below, when one instance is all there is
    interval: tuple[float, float] | None
    paired_sd: float | None  # of one instance's difference from the first solver
    instances: int
    cost_ratio: float | None  # to the first solver's, from runs that took turns


def side_by_side(
    solvers: Sequence[S], tasks: Sequence[str], per_task: int, seed: int, sizes: Sizes = ENDLESS
) -> Plan[S, list[Total]]:
    """Run every solver on the same fresh instances, taking turns so that drift hits all alike."""
    instances = draw([*tasks] * per_task, random.Random(f"total {seed}"), set(), sizes)
    count = len(solvers)
    turns = [((n + k) % count, at) for n, at in enumerate(instances) for k in range(count)]
    outcomes = yield [Job(solvers[who], *at) for who, at in turns]
    runs: list[list[tuple[str, int, Outcome]]] = [[] for _ in solvers]
    for (who, at), outcome in zip(turns, outcomes, strict=True):
        runs[who].append((*at, outcome))
    return totals(runs)


def totals(runs: Sequence[Runs]) -> list[Total]:
    """Each solver's total on the instances that all have run; empty if they share none."""
    tables = [_by_instance(own) for own in runs]
    shared = [at for at in tables[0] if all(at in table for table in tables)]
    return [_total(table, tables[0], shared) for table in tables] if shared else []


def _by_instance(runs: Runs) -> dict[Instance, Outcome]:
    """Repeats on one instance are one piece of evidence."""
    repeats: dict[Instance, list[Outcome]] = defaultdict(list)
    for task, seed, outcome in runs:
        repeats[task, seed].append(outcome)
    return {at: _mean(outcomes) for at, outcomes in repeats.items()}


def _mean(outcomes: Sequence[Outcome]) -> Outcome:
    costs = [outcome.cost for outcome in outcomes if outcome.cost is not None]
    return Outcome(fmean(outcome.score for outcome in outcomes), fmean(costs) if costs else None)


def _total(
    own: Mapping[Instance, Outcome], first: Mapping[Instance, Outcome], shared: Sequence[Instance]
) -> Total:
    by_task: dict[str, list[Instance]] = defaultdict(list)
    for at in shared:
        by_task[at[0]].append(at)
    mean, base = (
        _mean([_mean([table[at] for at in group]) for group in by_task.values()])
        for table in (own, first)
    )
    gains = [[own[at].score - first[at].score for at in group] for group in by_task.values()]
    gain = fmean(fmean(group) for group in gains)
    ratio = mean.cost / base.cost if mean.cost is not None and base.cost else None
    if len(shared) == 1:
        return Total(mean.score, mean.cost, gain, None, None, None, 1, ratio)
    error, freedom = _standard_error(gains)
    reach = error * float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
    paired_sd = error * len(gains) / math.sqrt(sum(1 / len(group) for group in gains))
    interval = (gain - reach, gain + reach)
    return Total(mean.score, mean.cost, gain, error, interval, paired_sd, len(shared), ratio)


def _standard_error(gains: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Of the mean of the tasks' means, with its degrees of freedom (Welch and Satterthwaite)."""
    if min(map(len, gains)) == 1:
        # No spread within a task to go by. That between tasks includes it, so this errs wide.
        return math.sqrt(variance(map(fmean, gains)) / len(gains)), len(gains) - 1
    parts = [variance(group) / len(group) for group in gains]
    whole = sum(parts)
    if whole == 0:
        return 0.0, 1.0
    shares = zip(parts, gains, strict=True)
    freedom = 1 / sum((part / whole) ** 2 / (len(group) - 1) for part, group in shares)
    return math.sqrt(whole) / len(gains), freedom
