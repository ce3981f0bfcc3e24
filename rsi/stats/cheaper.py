"""Cheaper keeps: a saving measured interleaved, and quality shown to be no worse."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from rsi.stats.boundary import Triangle
from rsi.stats.duel import Duel
from rsi.stats.evidence import ROUNDING, Evidence, least_noise
from rsi.stats.plan import Plan, S
from rsi.stats.pool import Spread, mean_costs, places
from rsi.stats.rule import COST_PAIRS, FALSE_SAVING, LEAST_SAVING, MARGIN, Rule, per_task
from rsi.stats.sequential import Finding, monitor
from rsi.stats.verdict import Stage

AIM = 1.3
"""The test aims this many margins above its null, so equal quality passes about 7 times in 10."""

CAUTION = 0.8
"""The share of the false-keep rate that this test may use; the test for smarter has the rest."""


@dataclass(frozen=True, slots=True)
class Saving:
    ratio: float  # the candidate's cost per task over the incumbent's
    clear: bool


def looks_cheaper(duel: Duel[S]) -> bool:
    """Against stored costs: reason to measure, never to keep, since the machine's load changes."""
    ours, theirs = mean_costs(duel.tasks, duel.ours), mean_costs(duel.tasks, duel.theirs)
    if ours is None or theirs is None:
        return False
    met = np.unique(places(duel.tasks, duel.ours))
    return bool(ours.sum() < (1 - LEAST_SAVING / 2) * theirs[met].sum())


def measure_saving(duel: Duel[S]) -> Plan[S, Saving | None]:
    """Interleave the two solvers until a saving is clear or unlikely. None if nothing is learnt."""
    batch = duel.tasks * per_task(COST_PAIRS // 2, len(duel.tasks))
    found, start = None, len(duel.interleaved)
    for _ in range(2):
        too_few = len(duel.unmet(duel.tasks * 2)) < 2 * len(duel.tasks)
        if too_few or not (yield from duel.interleave(batch)):
            break
        found = _saving(duel, start)
        if found is None or found.clear or found.ratio > 1 - LEAST_SAVING / 2:
            break
    return found


def no_worse(duel: Duel[S], rule: Rule, stage: Stage) -> Plan[S, Finding]:
    """A test of non-inferiority: the null is a loss of exactly the margin."""

    def test(evidence: Evidence) -> tuple[float, Triangle]:
        allowed = margin(duel, rule, evidence)
        effect = max(AIM * allowed / evidence.noise, MARGIN)
        return -allowed, Triangle.aimed_at(effect, CAUTION * rule.false_keep)

    passed, evidence = yield from monitor(duel, rule, test, lambda: stage)
    return Finding(passed, evidence, stage)


def margin(duel: Duel[S], rule: Rule, evidence: Evidence) -> float:
    """A candidate cannot widen it by being erratic, and rounding alone is never a loss."""
    usual = MARGIN * min(evidence.noise, duel.spread.run_sd)
    tie = 2 * MARGIN * least_noise(np.array([run.outcome.score for run in duel.ours]))
    return max(usual if rule.margin is None else rule.margin, tie)


def _saving(duel: Duel[S], start: int) -> Saving | None:
    """A paired t test. Each task's noise is taken relative to its cost, or as seen if larger."""
    pairs, n_tasks = duel.interleaved[start:], len(duel.tasks)
    costs = np.array([(a.outcome.cost, b.outcome.cost) for a, b in pairs], dtype=float).T
    if np.isnan(costs).any() or not costs[1].any():
        return None
    place, saved = places(duel.tasks, [ours for ours, _ in pairs]), costs[1] - costs[0]
    levels = Spread.of_values(n_tasks, place, costs.sum(axis=0)).means
    relative = Spread.of_values(n_tasks, place, saved / np.where(levels, levels, 1)[place])
    plain = Spread.of_values(n_tasks, place, saved)
    scaled = math.sqrt((relative.variances * levels**2 / relative.counts).sum()) / n_tasks
    needed = -stdtrit(relative.df, FALSE_SAVING) * max(scaled, plain.error)
    ratio = float(costs[0].sum() / costs[1].sum())
    return Saving(ratio, ratio <= 1 - LEAST_SAVING + ROUNDING and bool(saved.mean() > needed))
