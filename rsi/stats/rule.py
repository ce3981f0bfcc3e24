"""The gate's options and constants, and what it can detect with them."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import ndtr, ndtri

from rsi.errors import UsageError
from rsi.stats.pool import Readings, Spread, mean_costs, places

# Runs per task. They assume 12 tasks; with fewer, the totals stay.
USUAL_TASKS = 12
READING = 2
SCREEN = 1
FIRST_LOOK = 4
SECOND_LOOK = 6
SEQUENTIAL_RUNS = 50  # both solvers' together, unless a budget says otherwise
COST_PAIRS = 4
OLDER_PAIRS = 4

MANY_TASKS = 50
"""Beyond this, a sample of the tasks may stand in where there is no room to run them all."""

# The two-look rule, in the score's own unit.
SCREEN_GAIN = -0.15
KEEP_GAIN = 0.05
NEAR_GAIN, NEAR_T = 0.03, 0.5
FEWEST_TASKS_TO_PAIR = 6

# The sequential rule and cheaper keeps, in sds of the noise left after pairing.
EFFECT = 0.35
MARGIN = 0.185

FALSE_KEEP = 0.10
LEAST_SAVING = 0.10
FALSE_SAVING = 0.002  # at each look at the costs
FALSE_VETO = 0.01  # for each guard
COLLAPSE_RUNS = 16  # on a task that is in doubt


@dataclass(frozen=True, slots=True)
class Rule:
    name: Literal["sequential", "two-look"] = "sequential"
    second_look: bool = True
    margin: float | None = None  # the loss that a cheaper keep must rule out, in the score's unit
    max_usd_per_task: float | None = None
    false_keep: float = FALSE_KEEP  # how often a candidate that is no better may be kept
    batch: int = 1  # the fewest candidate runs between two looks of the sequential rule

    def __post_init__(self) -> None:
        for name, holds, wanted in (
            ("name", self.name in ("sequential", "two-look"), '"sequential" or "two-look"'),
            ("margin", 0 <= (self.margin or 0) < math.inf, "zero or more"),
            ("max_usd_per_task", 0 <= (self.max_usd_per_task or 0) < math.inf, "zero or more"),
            ("false_keep", 1e-6 <= self.false_keep <= 0.25, "between 0.000001 and 0.25"),
            ("batch", self.batch >= 1, "1 or more"),
        ):
            if not holds:
                raise UsageError(f"the rule's {name} is {getattr(self, name)!r}; make it {wanted}")

    @property
    def keep_t(self) -> float:
        """The two-look rule's bar for t."""
        return round(-float(ndtri(self.false_keep)), 2)

    def reading_per_task(self, n_tasks: int) -> int:
        return per_task(READING, n_tasks)

    def most_runs(self, n_tasks: int, n_older: int = 0) -> int:
        """What a gate may spend, guards included, when it is given no budget."""
        return total(SEQUENTIAL_RUNS, n_tasks) + guard_runs(n_older)


def per_task(usual: int, n_tasks: int) -> int:
    return max(usual, math.ceil(usual * USUAL_TASKS / n_tasks))


def total(usual: int, n_tasks: int) -> int:
    return per_task(usual, n_tasks) * n_tasks


def usual_effect(n_tasks: int) -> float:
    """More tasks make the screen dearer anyway, so up to twice the runs go into seeing finer."""
    return EFFECT / math.sqrt(min(max(n_tasks / USUAL_TASKS, 1), 2))


def guard_runs(n_older: int) -> int:
    """Enough for the older set and for one hidden task in doubt."""
    return 2 * COLLAPSE_RUNS + (2 * total(OLDER_PAIRS, n_older) if n_older else 0)


def paired_noise(run_sd: float, paired_sd: float | None) -> tuple[float, float]:
    """The noise left after pairing, and the correlation of two solvers' scores on one instance.

    `paired_sd` is the sd of their difference: run_sd * sqrt(2 - 2 * correlation).
    """
    if paired_sd is None:
        return run_sd, 0.0
    if paired_sd**2 >= 2 * run_sd**2:
        return math.sqrt(paired_sd**2 - run_sd**2), 0.0
    correlation = 1 - (paired_sd / run_sd) ** 2 / 2
    return paired_sd * math.sqrt((1 + correlation) / 2), correlation


@dataclass(frozen=True, slots=True)
class Resolution:
    """What the gate can detect. An MDE is 1.28 standard errors at the usual false-keep rate."""

    run_sd: float
    standard_error: float  # of the gain, at the first look
    mde: float
    second_mde: float | None  # None without a second look
    saving_mde: float  # as a share of the incumbent's cost
    margin: float
    even_odds: float  # the true gain that is kept half of the time
    false_keep: float

    def detects(self, gain: float) -> Literal["first look", "second look"] | None:
        if gain > 0 and gain >= self.mde:
            return "first look"
        if gain > 0 and self.second_mde is not None and gain >= self.second_mde:
            return "second look"
        return None

    def chance(self, gain: float) -> float:
        """Roughly how often this true gain is kept as smarter; `power` simulates it instead."""
        if self.mde == 0:
            return float(gain > 0 and gain >= self.even_odds)
        sure = -float(ndtri(self.false_keep))
        error = min(self.even_odds, self.mde) / sure
        return float(ndtr((gain - self.even_odds) / error))


def resolution(
    pool: Readings[Any], rule: Rule, paired_sd: float | None = None, budget: int | None = None
) -> Resolution:
    """From a pool with at least one reading.

    `paired_sd` is the sd of the difference between candidate and incumbent on one instance, if
    practice has measured it. With a `budget`, the sequential second look may use all of it.
    """
    n_tasks, spread = len(pool.tasks), measured(pool)
    stored = int(spread.counts.sum())
    left, correlation = paired_noise(spread.run_sd, paired_sd)
    first = total(FIRST_LOOK, n_tasks)
    second = first + total(SECOND_LOOK, n_tasks)
    if budget is not None and rule.name == "sequential":
        second = max(min(budget, (budget + stored) // 2), 1)
        first = min(first, second)
    first, second = (int(min(runs, pool.capacity)) for runs in (first, second))

    def error(runs: int, pooled: int) -> float:
        if rule.name == "two-look" and n_tasks >= FEWEST_TASKS_TO_PAIR:
            return spread.run_sd * math.sqrt(1 / runs + 1 / pooled)
        pooled = runs if rule.name == "two-look" else max(stored, runs)
        return math.sqrt(left**2 / runs + ((1 - correlation) * spread.run_sd) ** 2 / pooled)

    mde = rule.keep_t * error(first, stored)
    second_mde = rule.keep_t * error(second, stored + total(READING, n_tasks))
    reach = (mde + second_mde) / 2 if rule.second_look else mde
    return Resolution(
        run_sd=spread.run_sd,
        standard_error=error(first, stored),
        mde=mde,
        second_mde=second_mde if rule.second_look else None,
        saving_mde=_saving_mde(pool),
        margin=MARGIN * min(left, spread.run_sd) if rule.margin is None else rule.margin,
        even_odds=max(reach, KEEP_GAIN) if rule.name == "two-look" else reach,
        false_keep=rule.false_keep,
    )


def measured(pool: Readings[Any]) -> Spread:
    spread = Spread.of(pool.tasks, pool.runs)
    if spread.counts.min() < 2:
        raise UsageError("the pool is too small to show its noise; take a reading first")
    return spread


def _saving_mde(pool: Readings[Any]) -> float:
    """Cautious, since it counts as noise the part of the cost that depends on the instance."""
    runs, n_tasks = pool.runs, len(pool.tasks)
    levels = mean_costs(pool.tasks, runs)
    if levels is None or not levels.any():
        return 1.0
    costs = np.array([run.outcome.cost for run in runs], dtype=float)
    sd = Spread.of_values(n_tasks, places(pool.tasks, runs), costs).run_sd / levels.mean()
    error = sd * math.sqrt(2 / total(COST_PAIRS, n_tasks))
    return max(LEAST_SAVING, 1 - math.exp(float(ndtri(FALSE_SAVING)) * error))
