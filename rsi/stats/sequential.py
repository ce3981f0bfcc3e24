"""The sequential rule: look after every few runs, and stop once the evidence is enough."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from rsi.stats.boundary import Triangle
from rsi.stats.duel import Duel
from rsi.stats.evidence import Evidence
from rsi.stats.plan import Plan, S
from rsi.stats.rule import (
    FIRST_LOOK,
    NEAR_T,
    READING,
    SCREEN,
    SEQUENTIAL_RUNS,
    Rule,
    paired_noise,
    per_task,
    total,
    usual_effect,
)
from rsi.stats.verdict import Stage

HEDGE = 0.75
"""The test aims at this share of a claimed gain, which is itself a noisy estimate."""

RELIEF = 1.15
"""Noise that pairing removes buys fewer runs up to this factor, and finer sight beyond it."""

CLOSE_PAIRING = 0.7
"""From this slope on, the verdict rests on single stored scores rather than on the pool's mean."""

CLEARANCE = 2.0
"""A stride moves the evidence by chance, and the nearer bar is this many such moves away."""

Test = Callable[[Evidence], tuple[float, Triangle]]
"""Given the noise as now known: the gain that must be ruled out, and the boundaries."""


@dataclass(frozen=True, slots=True)
class Finding:
    passed: bool
    evidence: Evidence
    stage: Stage


def top_up(duel: Duel[S]) -> Plan[S, bool]:
    """Bring every task to a reading's worth of runs; False if that leaves too few for a screen."""
    n_tasks = len(duel.tasks)
    short = per_task(READING, n_tasks) - duel.spread.counts
    missing = [task for task, n in zip(duel.tasks, short, strict=True) for _ in range(int(n))]
    if not duel.account.affords(len(missing) + total(SCREEN, n_tasks)):
        return False
    yield from duel.read(missing)
    return True


def sequential(
    duel: Duel[S], rule: Rule, claimed: float, paired_sd: float | None
) -> Plan[S, Finding]:
    """Is the candidate smarter? A small `claimed` gain makes the test longer and finer."""
    n_tasks = len(duel.tasks)
    screen, first = total(SCREEN, n_tasks), total(FIRST_LOOK, n_tasks)
    test = _aim(duel, rule, claimed, paired_sd)

    def stage() -> Stage:
        runs = len(duel.pairs)
        return "screen" if runs <= screen else "first look" if runs <= first else "second look"

    # Half of the screen, on tasks drawn at random, is enough to refuse a broken candidate.
    order = duel.unmet(duel.account.rng.sample(duel.tasks, n_tasks) * per_task(SCREEN, n_tasks))
    size = max(screen // 2, rule.batch)
    while (runs := len(duel.pairs) + size) < len(order):
        yield from duel.pair(order[runs - size : runs])
        evidence = duel.evidence()
        low = min(evidence.gain_at(_bars(test(evidence)[1], evidence, runs, rule)[0]), 0.0)
        duel.account.note("screen", evidence, None, low)
        if evidence.gain < low:
            return Finding(False, evidence, "screen")
        size = _stride(evidence, evidence.gain - low, runs, rule)
    yield from duel.pair(order[len(duel.pairs) :])
    most = math.inf if rule.second_look else first
    passed, evidence = yield from monitor(duel, rule, test, stage, most)
    return Finding(passed, evidence, stage())


def monitor(
    duel: Duel[S], rule: Rule, test: Test, stage: Callable[[], Stage], most: float = math.inf
) -> Plan[S, tuple[bool, Evidence]]:
    """Add pairs until the gain is shown to be above the test's null, or not to be.

    The allotment is fixed from the pool beforehand. Were it to follow the candidate's scores, a
    bad run would draw further runs to its task and so be diluted.
    """
    account, worth, n_tasks = duel.account, duel.worth(), len(duel.tasks)
    most = min(most, duel.capacity)
    while True:
        evidence, runs = duel.evidence(), len(duel.pairs)
        null, triangle = test(evidence)
        room = int(min(account.left // 2, most - runs))
        bars = _bars(triangle, evidence, runs, rule)
        if room <= 0 and runs >= min(total(FIRST_LOOK, n_tasks), most):
            last = triangle.last_bar(evidence.information)
            # With runs denied, a near miss stays undecided, as under the two-look rule.
            denied = runs < most and account.budget < total(SEQUENTIAL_RUNS, n_tasks)
            bars = (min(max(bars[0], NEAR_T), last) if denied else last, last)
        low, high = (null + evidence.gain_at(z) for z in bars)
        # Close pairing hides a rare large loss until one is met, so a keep waits for more runs.
        close = evidence.slope >= CLOSE_PAIRING
        owed = total(READING, n_tasks) - runs if close and room > 0 else 0
        account.note(stage(), evidence, None if owed > 0 else high, low)
        if evidence.gain <= low or (evidence.gain >= high and owed <= 0):
            return evidence.gain > low, evidence
        if room <= 0:
            account.starved = True
            return False, evidence
        distance = min(evidence.gain - low, high - evidence.gain)
        size = _stride(evidence, distance, runs, rule) if distance > 0 else owed
        yield from duel.pair(duel.allot(min(size, room), worth), newest_only=close)


def _aim(duel: Duel[S], rule: Rule, claimed: float, paired_sd: float | None) -> Test:
    """At the usual effect, or at a smaller claim as far as the budget could show it."""
    usual, run_sd = usual_effect(len(duel.tasks)), duel.spread.run_sd
    noise, correlation = paired_noise(run_sd, paired_sd)
    # Uneven noise lets a good allotment see more; half of that goes to fewer runs, half to sight.
    if run_sd:
        usual *= math.sqrt(math.fsum(duel.spread.variances**0.5) / len(duel.tasks) / run_sd)
    finer = math.inf
    if claimed > 0 and noise > 0:
        left, stored = duel.account.left, len(duel.theirs)
        runs = min(left, (left + stored) / 2, duel.capacity) if rule.second_look else 1
        reach = 1 / (1 / runs + (1 - correlation) / (1 + correlation) / max(stored, runs))
        finest = usual * math.sqrt(Triangle.aimed_at(usual, rule.false_keep).apex / reach)
        finer = max(HEDGE * claimed / noise, min(finest, usual))

    def test(evidence: Evidence) -> tuple[float, Triangle]:
        relief = min(max(run_sd / evidence.noise, 1), RELIEF)
        return 0.0, Triangle.aimed_at(min(usual * relief, finer), rule.false_keep)

    return test


def _least_stride(runs: int, rule: Rule) -> int:
    return max(rule.batch, runs // 24)


def _bars(triangle: Triangle, evidence: Evidence, runs: int, rule: Rule) -> tuple[float, float]:
    step = evidence.information * min(_least_stride(runs, rule) / runs, 1)
    return triangle.bars(evidence.information, step)


def _stride(evidence: Evidence, distance: float, runs: int, rule: Rule) -> int:
    """The runs before the next look: many while the gain is this far from a bar, few near one."""
    share = min((distance / (CLEARANCE * evidence.error)) ** 2, 0.5)
    return max(_least_stride(runs, rule), int(share * runs))
