"""The two-look rule: fixed numbers of runs, and bars in the score's own unit."""

import math

from rsi.stats.duel import Duel
from rsi.stats.evidence import Evidence, least_noise, tied
from rsi.stats.plan import Plan, S
from rsi.stats.pool import Spread
from rsi.stats.rule import (
    FEWEST_TASKS_TO_PAIR,
    FIRST_LOOK,
    KEEP_GAIN,
    NEAR_GAIN,
    NEAR_T,
    READING,
    SCREEN,
    SCREEN_GAIN,
    SECOND_LOOK,
    Rule,
    per_task,
)
from rsi.stats.sequential import Finding


def two_look(duel: Duel[S], rule: Rule) -> Plan[S, Finding]:
    """Is the candidate smarter? A look that the budget does not cover is not taken."""
    n_tasks = len(duel.tasks)
    screen = per_task(SCREEN, n_tasks)
    yield from _extend(duel, screen)
    evidence = _evidence(duel)
    duel.account.note("screen", evidence, None, SCREEN_GAIN)
    if _at_least(SCREEN_GAIN, evidence.gain):
        return Finding(False, evidence, "screen")
    if not (yield from _extend(duel, per_task(FIRST_LOOK, n_tasks) - screen)):
        return Finding(False, evidence, "screen")

    evidence = _evidence(duel)
    bar = keep_bar(evidence, rule)
    near = max(NEAR_GAIN, NEAR_T * evidence.error) if rule.second_look else bar
    duel.account.note("first look", evidence, bar, near)
    passed = _at_least(evidence.gain, bar)
    if passed or not _at_least(evidence.gain, near):
        return Finding(passed, evidence, "first look")
    if not (yield from _extend(duel, per_task(SECOND_LOOK, n_tasks), per_task(READING, n_tasks))):
        return Finding(False, evidence, "first look")

    evidence = _evidence(duel)
    bar = keep_bar(evidence, rule)
    duel.account.note("second look", evidence, bar, bar)
    return Finding(_at_least(evidence.gain, bar), evidence, "second look")


def keep_bar(evidence: Evidence, rule: Rule) -> float:
    """The least gain that clears both the bar for gain and the bar for t."""
    return max(KEEP_GAIN, rule.keep_t * evidence.error)


def paired_by_task(ours: Spread, theirs: Spread) -> Evidence:
    """Student's paired t, with a task as the unit."""
    gains, floor = ours.means - theirs.means, least_noise(ours.means, theirs.means)
    error = max(float(gains.std(ddof=1)) / math.sqrt(len(gains)), floor)
    return Evidence(tied(gains, floor), error, len(gains) - 1, max(theirs.run_sd, floor))


def _extend(duel: Duel[S], ours: int, theirs: int = 0) -> Plan[S, bool]:
    """Add runs on every task. Pairing by instance runs the incumbent wherever it has to."""
    if len(duel.tasks) < FEWEST_TASKS_TO_PAIR or duel.sizes:
        return not duel.unmet(duel.tasks) or (yield from duel.pair(duel.tasks * ours))
    if not duel.account.affords((ours + theirs) * len(duel.tasks)):
        return False
    yield from duel.sample(duel.tasks * ours)
    yield from duel.read(duel.tasks * theirs)
    return True


def _evidence(duel: Duel[S]) -> Evidence:
    if len(duel.tasks) < FEWEST_TASKS_TO_PAIR or duel.sizes:
        return duel.evidence(plain=True)
    return paired_by_task(Spread.of(duel.tasks, duel.ours), duel.spread)


def _at_least(value: float, bar: float) -> bool:
    """A value that meets the bar exactly passes, however it was rounded."""
    return value >= bar or math.isclose(value, bar)
