"""A candidate that passed the gate becomes a generation."""

from datetime import UTC, datetime

from rsi.loop.desk import Desk
from rsi.loop.pools import summarise
from rsi.stats.total import CONFIDENCE, Total
from rsi.stats.verdict import Verdict
from rsi.store.record import Candidate, CostUnit, Generation, Rescore
from rsi.store.runs import Purpose
from rsi.text import counted, signed, span
from rsi.trees.tree import Tree


def keep(
    desk: Desk, tree: Tree, candidate: Candidate, verdict: Verdict, total: Rescore | None
) -> str:
    """Enter it in the ledger, and return its tag. Publishing then makes the commit."""
    assert verdict.kind
    ledger, parent = desk.ledger, desk.incumbent
    decided, assisted = 1, bool(ledger.rounds.interventions(desk.number))
    for round in ledger.rounds.since(parent.round or 0):
        decided, assisted = decided + round.decided, assisted or bool(round.interventions)
    at_gate = summarise(desk, Purpose.GATE, tree.id)
    generation = Generation(
        tag=parent.next_tag,
        tree=ledger.trees.save(tree),
        parent=parent.tag,
        kind=verdict.kind,
        at=datetime.now(UTC),
        round=desk.number,
        changes=candidate.changes,
        gain=verdict.gain,
        t=verdict.t,
        interval=verdict.interval,
        cost_ratio=verdict.cost_ratio,
        odds=candidate.odds,
        decided_rounds=decided,
        unassisted=not assisted,
        method=_method(candidate, verdict),
        cost_per_task=at_gate.cost_per_task if at_gate else None,
        cost_unit=at_gate.cost_unit if at_gate else parent.cost_unit,
        wall_s_per_task=at_gate.wall_s_per_task if at_gate else None,
    )
    ledger.generations.add(generation, _message(desk, generation, verdict, total))
    if total:
        ledger.generations.add_rescore(generation.tag, total)
    return generation.tag


def as_rescore(total: Total, against: str, cost_unit: CostUnit) -> Rescore:
    return Rescore(
        at=datetime.now(UTC),
        against=against,
        instances=total.instances,
        score=total.score,
        cost_per_task=total.cost,
        cost_unit=cost_unit,
        cost_ratio=total.cost_ratio,
        gain=total.gain,
        interval=total.interval,
        level=CONFIDENCE,
    )


def _method(candidate: Candidate, verdict: Verdict) -> tuple[str, ...]:
    parts = {
        **dict.fromkeys(candidate.method, True),
        "practice": True,
        "stacking": len(candidate.changes) > 1,
        "own odds": candidate.odds.filed_by == "proposer",
        "second look": any(look.stage == "second look" for look in verdict.looks),
        "cost test": verdict.kind != "smarter",
    }
    return tuple(part for part, used in parts.items() if used)


def _message(desk: Desk, generation: Generation, verdict: Verdict, total: Rescore | None) -> str:
    lines = [
        f"{generation.tag}: {generation.kind}, {verdict.reason}",
        "",
        *(f"- {change}" for change in generation.changes),
        "",
        f"Gain over {generation.parent}: {signed(verdict.gain)}, t {verdict.t:.2f}, "
        + span(verdict.interval, verdict.level),
        f"Gate: {desk.setup.settings.gate.rule}, {counted(verdict.runs, 'hidden run')}, "
        f"decided at the {verdict.stage}",
    ]
    if total:
        lines.append(
            f"Since v0, on {counted(total.instances, 'fresh instance')}: {signed(total.gain)}, "
            + span(total.interval, total.level)
        )
    return "\n".join([*lines, f"Round: {desk.number}", ""])
