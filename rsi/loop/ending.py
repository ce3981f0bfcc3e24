"""What a round comes to, and its entry in the ledger."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from rsi.loop.ready import Refusal
from rsi.stats.verdict import Verdict
from rsi.store.ledger import Ledger
from rsi.store.proposals import Proposal
from rsi.store.record import Candidate, Claim, Rescore, Resolution, Round, RoundOutcome
from rsi.text import counted, one_line

_COMMAND_FAULTS = {"exit", "timeout"}


@dataclass
class Findings:
    """Filled in as the round goes, since a limit may end it at any step."""

    resolution: Resolution | None = None
    claimed: bool = False  # practice ended with a working line
    claim: Claim | None = None
    refusal: Refusal | None = None
    candidate: Candidate | None = None
    verdict: Verdict | None = None
    held: bool = False
    total: Rescore | None = None
    limit: str | None = None
    lesson: Literal["model", "loop"] | None = None


def conclude(
    found: Findings, proposals: list[Proposal], cap: str | None
) -> tuple[RoundOutcome, str]:
    if found.verdict and found.verdict.stage != "budget":
        if not found.verdict.kept:
            return "rolled-back", found.verdict.reason
        return "held" if found.held else "kept", found.verdict.reason
    advice = f"{found.limit or 'the gate does not fit in what was left'}; raise it under [budget]"
    if found.candidate:
        return "waiting", advice
    if proposals and {proposal.fate for proposal in proposals} <= _COMMAND_FAULTS:
        return "failed", f"the proposer failed every time: {one_line(proposals[-1].detail, 400)}"
    if found.refusal is None:
        return "not-ready", advice
    if not proposals and not found.claimed:
        return "not-ready", cap or "the budget has no room for a proposal; raise it under [budget]"
    fates = Counter(proposal.fate for proposal in proposals).most_common()
    tally = ", ".join(f"{count} {fate}" for fate, count in fates)
    attempts = f" ({counted(len(proposals), 'proposal')}: {tally})" if proposals else ""
    return "not-ready", found.refusal.reason + attempts


def end_round(
    ledger: Ledger,
    outcome: RoundOutcome,
    reason: str,
    found: Findings | None = None,
    generation: str | None = None,
) -> Round:
    """Close the open round."""
    round = summed_up(ledger, outcome, reason, found or Findings(), generation)
    ledger.rounds.end(round)
    return round


def summed_up(
    ledger: Ledger, outcome: RoundOutcome, reason: str, found: Findings, generation: str | None
) -> Round:
    """The open round's entry, as it stands."""
    opened = ledger.rounds.open()
    assert opened
    return Round(
        number=opened.number,
        kind=opened.kind,
        outcome=outcome,
        reason=one_line(reason, 1000),
        incumbent=opened.incumbent,
        generation=generation,
        started=datetime.fromtimestamp(opened.started, UTC),
        seconds=opened.seconds,
        runs=ledger.runs.count(opened.number),
        usd=ledger.calls.usd_in_round(opened.number),
        cap=opened.cap,
        proposals=Counter(proposal.fate for proposal in ledger.proposals.of_round(opened.number)),
        interventions=ledger.rounds.interventions(opened.number),
        resolution=found.resolution,
        candidate=found.candidate,
        verdict=found.verdict,
        claim=found.claim,
        limit=found.limit,
        lesson=found.lesson,
    )
