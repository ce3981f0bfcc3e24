"""The sequential rule: look after every few runs, and stop once the evidence is enough."""

from collections.abc import Callable
from dataclasses import dataclass

from rsi.stats.boundary import Triangle
from rsi.stats.duel import Duel
from rsi.stats.evidence import Evidence
from rsi.stats.plan import Plan, S
from rsi.stats.rule import FIRST_LOOK, READING, SCREEN, Rule, per_task, total
from rsi.stats.verdict import Stage

CLOSE_PAIRING = 0.7
"""From this slope on, the verdict rests on single stored scores rather than on the pool's mean."""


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
    if len(missing) + total(SCREEN, n_tasks) > duel.account.left:
        return False
    yield from duel.read(missing)
    return True


def sequential(duel: Duel[S], rule: Rule, triangle: Triangle) -> Plan[S, Finding]:
    """Is the candidate smarter?"""
    n_tasks = len(duel.tasks)
    screen, first = total(SCREEN, n_tasks), total(FIRST_LOOK, n_tasks)

    def stage() -> Stage:
        runs = len(duel.pairs)
        return "screen" if runs <= screen else "first look" if runs <= first else "second look"

    # Half of the screen, on tasks drawn at random, is enough to refuse a broken candidate.
    order = duel.account.rng.sample(duel.tasks, n_tasks) * per_task(SCREEN, n_tasks)
    half = max(screen // 2, rule.batch)
    if half < screen:
        yield from duel.pair(order[:half])
        evidence = duel.evidence()
        low = evidence.gain_at(triangle.bars(evidence.information, evidence.information)[0])
        duel.account.note("screen", evidence, None, low)
        if evidence.gain <= min(low, 0):
            return Finding(False, evidence, "screen")
    yield from duel.pair(order[len(duel.pairs) :])
    most = None if rule.second_look else first
    passed, evidence = yield from monitor(duel, rule, lambda _: (0.0, triangle), stage, most)
    return Finding(passed, evidence, stage())


def monitor(
    duel: Duel[S],
    rule: Rule,
    test: Callable[[Evidence], tuple[float, Triangle]],
    stage: Callable[[], Stage],
    most: int | None = None,
) -> Plan[S, tuple[bool, Evidence]]:
    """Add pairs until the gain is shown to be above the test's null, or not to be.

    The allotment is fixed from the pool beforehand. Were it to follow the candidate's scores, a
    bad run would draw further runs to its task and so be diluted.
    """
    worth, n_tasks = duel.worth(), len(duel.tasks)
    while True:
        evidence, runs = duel.evidence(), len(duel.pairs)
        null, triangle = test(evidence)
        information = evidence.information
        batch = max(rule.batch, n_tasks // 4, runs // 10)
        size = min(batch, duel.account.left // 2, batch if most is None else most - runs)
        bars = triangle.bars(information, information * min(batch / runs, 1))
        if size <= 0:
            bars = (triangle.last_bar(information),) * 2
        low, high = (null + evidence.gain_at(z) for z in bars)
        # Close pairing hides a rare large loss until one is met, so a keep waits for more runs.
        close = evidence.slope >= CLOSE_PAIRING
        early = close and size > 0 and runs < total(READING, n_tasks)
        duel.account.note(stage(), evidence, None if early else high, low)
        if evidence.gain <= low or (evidence.gain >= high and not early):
            return evidence.gain > low, evidence
        yield from duel.pair(duel.allot(size, worth), newest_only=close)
