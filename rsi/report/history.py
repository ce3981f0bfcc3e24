"""`rsi log` and `rsi show`: rounds and generations, as git shows commits."""

from collections.abc import Iterable, Iterator

from rsi.report import words
from rsi.store.ledger import Ledger
from rsi.store.proposals import Proposal
from rsi.store.record import Entry, Generation, Odds, Option, Round, number_of
from rsi.store.revisions import find_generation, find_round
from rsi.text import one_line, signed
from rsi.trees.diff import unified_diff

_READINGS = 8


class Shown(Entry):
    """A generation with the round that made it, or a round with whatever it made."""

    generation: Generation | None
    round: Round | None
    proposals: tuple[Proposal, ...]  # those behind a generation, or all that a round made
    diff: str


def log_lines(rounds: Iterable[Round], first: Generation | None) -> Iterator[str]:
    """The rounds, and then v0 if it is given."""
    for round in rounds:
        yield from _round_header(round)
        yield from _message(round)
        yield ""
    if first:
        yield f"generation {first.tag}"
        yield words.field("Date:", words.when(first.at))
        yield ""
        yield words.indented("The starting solver")


def oneline_lines(rounds: Iterable[Round], first: Generation | None) -> Iterator[str]:
    for round in rounds:
        yield words.clipped(f"r{round.number} {words.verdict(round)}")
    if first:
        yield f"{first.tag} The starting solver"


def look_up(ledger: Ledger, revision: str) -> Shown:
    proposals = []
    if round := find_round(ledger, revision):
        generation = _measured(ledger, round.generation) if round.generation else None
        proposals = ledger.proposals.of_round(round.number)
    else:
        generation = _measured(ledger, find_generation(ledger, revision).tag)
        if round := ledger.rounds.get(generation.round or 0):
            proposals = ledger.proposals_behind(round)
    diff = diff_of(ledger, round) if round else ""
    return Shown(generation=generation, round=round, proposals=tuple(proposals), diff=diff)


def _measured(ledger: Ledger, tag: str) -> Generation:
    [generation] = ledger.generations.measured(number_of(tag), number_of(tag))
    return generation


def diff_of(ledger: Ledger, round: Round) -> str:
    """From the incumbent of the day to the round's generation or candidate, if it had one."""
    made = ledger.generations.get(round.generation) if round.generation else round.candidate
    if not made:
        return ""
    before = ledger.trees.load(ledger.generations.get(round.incumbent).tree)
    return unified_diff(before, ledger.trees.load(made.tree))


def show_lines(shown: Shown) -> Iterator[str]:
    """All but the diff."""
    if shown.round:
        yield from _round_header(shown.round)
    elif shown.generation:
        yield f"generation {shown.generation.tag}"
        yield words.field("Date:", words.when(shown.generation.at))
    if shown.generation:
        yield from _generation_fields(shown.generation)
    if shown.round:
        yield from _decision_fields(shown.round)
        yield from _message(shown.round)
    for proposal in shown.proposals:
        yield ""
        detail = f" ({proposal.detail})" if proposal.detail else ""
        yield words.field(f"Proposal {proposal.number}:", f"{proposal.fate}{detail}")
        for text in dict.fromkeys(filter(None, (proposal.summary, proposal.reasoning.strip()))):
            yield words.field("", one_line(text, 1000))


def _round_header(round: Round) -> Iterator[str]:
    yield f"round {round.number}" + (f" (tag: {round.generation})" if round.generation else "")
    yield words.field("Date:", words.when(round.started))
    yield words.field("Spent:", words.spent(round))


def _message(round: Round) -> Iterator[str]:
    yield ""
    yield words.indented(words.verdict(round))
    if round.candidate:
        yield ""
        yield from (words.indented(f"- {change}") for change in round.candidate.changes)


def _generation_fields(generation: Generation) -> Iterator[str]:
    yield words.field("Commit:", generation.commit or "not made yet")
    if generation.gain is not None:
        yield words.field("Method:", words.provenance(generation))
    if readings := generation.readings:
        scores = [f"{reading.score:.4g}" for reading in readings]
        yield words.field("Readings:", words.latest(scores, _READINGS))
    if generation.cost_per_task is not None:
        cost = words.cost(generation.cost_per_task, generation.cost_unit)
        yield words.field("Cost:", f"{cost} a task")
    for rescore in generation.rescores:
        if rescore.against != generation.tag:
            yield words.field("Rescored:", words.rescored(rescore))


def _decision_fields(round: Round) -> Iterator[str]:
    for intervention in round.interventions:
        yield words.field("Operator:", f"{intervention.kind}: {one_line(intervention.detail)}")
    if candidate := round.candidate:
        yield words.field("Candidate:", candidate.ref)
        yield words.field("Odds:", f"{_odds(candidate.odds)} (by the {candidate.odds.filed_by})")
        for option in candidate.odds.options:
            if option.summary != candidate.odds.pick:
                yield words.field("Option:", f"{one_line(option.summary)}: {_odds(option)}")
    if verdict := round.verdict:
        yield words.field("Evidence:", words.evidence(verdict))
        if len(verdict.by_task) > 1:
            gains = sorted(verdict.by_task.items(), key=lambda each: -each[1])
            yield words.field("By task:", ", ".join(f"{task} {signed(g)}" for task, g in gains))


def _odds(odds: Odds | Option) -> str:
    saving = f" and a saving of {odds.saving:.0%}" if odds.saving else ""
    return f"{odds.chance:.0%} of a keep, claiming {signed(odds.gain)}{saving}"
