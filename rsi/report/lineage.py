"""The report's timeline: every round, newest first, in as much detail as the page has room for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from rsi.report.history import diff_of
from rsi.report.trail import Trail, trails
from rsi.store.ledger import Ledger
from rsi.store.proposals import Proposal
from rsi.store.record import Generation, Record, Round

MOST_LISTED = 2000
DETAIL_BYTES = 2_800_000
"""With the list and the charts, this keeps the page under 5 MB."""

_DIFF_LINES = 400
_LINE_CHARS = 240
_MOST_REASONED = 12


@dataclass(frozen=True)
class Step:
    """One round with a candidate or a generation, or a spell of rounds that ended alike."""

    rounds: list[Round]  # newest first
    generation: Generation | None
    detail: Markup | None


@dataclass(frozen=True)
class Detail:
    round: Round
    generation: Generation | None
    proposals: list[Proposal]
    trails: dict[str, Trail]
    diff: list[str]
    lines_cut: int


def timeline(ledger: Ledger, record: Record, render: Callable[[Detail], Markup]) -> list[Step]:
    """Keeps have the first call on the room for details, and then newer rounds before older."""
    generations = {generation.tag: generation for generation in record.generations}
    listed = record.rounds[::-1][:MOST_LISTED]
    details: dict[int, Markup] = {}
    room = DETAIL_BYTES
    for round in sorted(filter(_stands_alone, listed), key=lambda round: not round.generation):
        detail = render(_detail(ledger, ledger.rounds.get(round.number) or round, generations))
        if (room := room - len(detail.encode())) < 0:
            break
        details[round.number] = detail
    return [
        Step(spell, generations.get(spell[0].generation or ""), details.get(spell[0].number))
        for spell in _spells(listed)
    ]


def _stands_alone(round: Round) -> bool:
    return bool(round.generation or round.decided)


def _spells(rounds: tuple[Round, ...]) -> Iterator[list[Round]]:
    for _, spell in groupby(rounds, lambda r: r.number if _stands_alone(r) else r.outcome):
        yield list(spell)


def _detail(ledger: Ledger, round: Round, generations: dict[str, Generation]) -> Detail:
    generation = generations.get(round.generation or "")
    lines = diff_of(ledger, round).splitlines()
    return Detail(
        round=round,
        generation=generation,
        proposals=ledger.proposals_behind(round)[:_MOST_REASONED],
        trails=trails(round.verdict) if round.verdict else {},
        diff=[line[:_LINE_CHARS] + "…" * (len(line) > _LINE_CHARS) for line in lines[:_DIFF_LINES]],
        lines_cut=max(0, len(lines) - _DIFF_LINES),
    )
