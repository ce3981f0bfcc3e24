"""The sequential rule: look after every few runs, and stop once the evidence is enough."""

from collections.abc import Callable
from dataclasses import dataclass

from rsi.stats.boundary import Triangle
from rsi.stats.duel import Duel
from rsi.stats.evidence import Evidence
from rsi.stats.plan import Plan, S
from rsi.stats.rule import FIRST_LOOK, READING, SCREEN, Rule, per_task, total
from rsi.stats.verdict import Look, Stage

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

    yield from duel.pair(duel.tasks * per_task(SCREEN, n_tasks))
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
    worth, before, account = duel.worth(), None, duel.account
    while True:
        evidence, runs = duel.evidence(), len(duel.pairs)
        null, triangle = test(evidence)
        information = evidence.information
        step = information * (1 - before / runs if before else FIRST_STEP)
        low, high = (null + evidence.gain_at(z) for z in triangle.bars(information, step))
        size = min(max(rule.batch, len(duel.tasks) // 3, runs // 10), account.left // 2)
        if most is not None:
            size = min(size, most - runs)
        if size <= 0:
            low = high = null + evidence.gain_at(triangle.last_bar(information))
        # Close pairing hides a rare large loss until one is met, so a keep waits for more runs.
        close = evidence.slope >= CLOSE_PAIRING
        early = close and size > 0 and runs < total(READING, len(duel.tasks))
        gain = evidence.gain
        account.looks.append(
            Look(stage(), account.spent, gain, evidence.error, None if early else high, low)
        )
        if gain <= low or (gain >= high and not early):
            return gain > low, evidence
        before = runs
        yield from duel.pair(duel.allot(size, worth), newest_only=close)


FIRST_STEP = 0.5
