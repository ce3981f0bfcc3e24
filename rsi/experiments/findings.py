"""From observations to pairs, and from pairs to the pilot's gate and the verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rsi.experiments.harness import Comparison, Harness
from rsi.experiments.manifest import PilotGate
from rsi.experiments.words import Words
from rsi.stats.claim import Verdict, joint, verdict_of
from rsi.stats.pairs import Pair, summarise
from rsi.store.experiment_record import Check, Finding, Observation, Stage, Unit
from rsi.text import counted

UNDELIVERED = "the treatment never arrived"


def find(harness: Harness[Any], comparison: Comparison, seen: Sequence[Observation]) -> Finding:
    scale, pairs, lost = harness.metric.scale, [], Counter[str]()
    for control, treated in _side_by_side(comparison, seen):
        if not (control.delivered and treated.delivered):
            lost[UNDELIVERED] += 1
        elif excluded := control.excluded or treated.excluded:
            lost[excluded] += 1
        elif control.value is None or treated.value is None:
            lost["nothing was measured"] += 1
        elif scale == "reduction" and control.value <= 0:
            lost["the control had nothing to reduce"] += 1
        else:
            pairs.append(Pair(control.unit.task, control.unit.seed, control.value, treated.value))
    return Finding(
        comparison=comparison.name,
        secondary=comparison.secondary,
        summary=summarise(pairs, scale, harness.manifest.cluster) if pairs else None,
        lost=dict(lost.most_common()),
        undelivered=lost[UNDELIVERED],
        doubt=harness.doubt(comparison, seen),
    )


def gate_checks(gate: PilotGate, pilot: Stage, words: Words) -> tuple[bool, list[Check]]:
    """One primary comparison that meets every condition is reason enough for the full run."""
    primary = [finding for finding in pilot.findings if not finding.secondary]
    checks = [list(_checks(gate, finding, pilot.usd, words)) for finding in primary]
    passed = any(all(check.passed for check in own) for own in checks)
    return passed, [check for own in checks for check in own]


def judged(finding: Finding, smallest_effect: float, words: Words) -> Finding:
    summary, verdict = finding.summary, "INCONCLUSIVE"
    if summary is None:
        reason = _no_pair(finding)
    elif finding.doubt:
        reason = f"{words.effect(summary)}, but {finding.doubt}"
    elif summary.interval is None:
        reason = f"{words.effect(summary)}: it takes two clusters with a valid pair"
    else:
        verdict = verdict_of(summary.interval, smallest_effect)
        place = {"SUPPORTED": "is at or above", "REJECTED": "is below"}.get(verdict, "straddles")
        reason = f"{words.effect(summary)}: the interval {place} {words.amount(smallest_effect)}"
    return finding.model_copy(update={"verdict": verdict, "reason": reason})


def stopped(finding: Finding, words: Words) -> Finding:
    summary = finding.summary
    reason = f"so far, {words.effect(summary)}" if summary else _no_pair(finding)
    return finding.model_copy(update={"verdict": "INCONCLUSIVE-STOPPED", "reason": reason})


def overall(findings: Sequence[Finding]) -> tuple[Verdict, str]:
    primary = [finding for finding in findings if not finding.secondary]
    verdict = joint(finding.verdict for finding in primary if finding.verdict)
    if len(primary) == 1:
        return verdict, primary[0].reason
    return verdict, "; ".join(f"{finding.comparison} is {finding.verdict}" for finding in primary)


def _side_by_side(
    comparison: Comparison, seen: Sequence[Observation]
) -> Iterator[tuple[Observation, Observation]]:
    units: dict[Unit, dict[str, Observation]] = defaultdict(dict)
    for observation in seen:
        units[observation.unit][observation.arm] = observation
    for unit, arms in units.items():
        ours = unit.model == comparison.model and unit.task in (comparison.tasks or [unit.task])
        if ours and comparison.control in arms and comparison.treated in arms:
            yield arms[comparison.control], arms[comparison.treated]


def _checks(gate: PilotGate, finding: Finding, usd: float, words: Words) -> Iterator[Check]:
    def check(passed: bool, text: str) -> Check:
        return Check(passed=passed, text=f"{finding.comparison}: {text}")

    if (summary := finding.summary) is None:
        yield check(False, _no_pair(finding))
        return
    pairs, median = summary.pairs, summary.median
    yield check(pairs >= gate.pairs, f"{counted(pairs, 'valid pair')}, against {gate.pairs} needed")
    if (least := gate.median_effect) is not None:
        said = f"a median of {words.amount(median)}, against {words.amount(least)} needed"
        yield check(median >= least, said)
    if (most := gate.usd_per_pair) is not None:
        yield check(usd <= most * pairs, f"${usd / pairs:.3g} a pair, against ${most:g} allowed")


def _no_pair(finding: Finding) -> str:
    causes = "; ".join(f"{why} in {counted(count, 'unit')}" for why, count in finding.lost.items())
    return f"no measurable pair was formed{causes and f' ({causes})'}, so the effect is unknown"
