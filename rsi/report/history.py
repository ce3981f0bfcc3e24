"""`rsi log` and `rsi show`: rounds and generations, as git shows commits."""

from collections.abc import Iterator

from rsi.report import words
from rsi.stats.verdict import Verdict
from rsi.store.ledger import Ledger
from rsi.store.proposals import Proposal
from rsi.store.record import Entry, Generation, Odds, Round
from rsi.store.revisions import find_generation, find_round
from rsi.text import counted, one_line, signed, span
from rsi.trees.diff import unified_diff


class Shown(Entry):
    """A generation with the round that made it, or a round with whatever it made."""

    generation: Generation | None
    round: Round | None
    proposals: tuple[Proposal, ...]
    diff: str


def log_lines(rounds: list[Round], first: Generation | None) -> Iterator[str]:
    """Newest first, down to v0 if it is given."""
    for round in reversed(rounds):
        tag = f" ({round.generation})" if round.generation else ""
        yield f"round {round.number}{tag}  {words.when(round.started)}  {_spent(round)}"
        yield words.indented(words.verdict(round))
        for change in round.candidate.changes if round.candidate else ():
            yield words.indented(f"- {change}")
        yield ""
    if first:
        yield f"{first.tag}  {words.when(first.at)}"
        yield words.indented("The starting solver")


def look_up(ledger: Ledger, revision: str) -> Shown:
    generations = {each.tag: each for each in ledger.generations.measured()}
    if round := find_round(ledger, revision):
        generation = generations.get(round.generation or "")
    else:
        generation = generations[find_generation(ledger, revision).tag]
        round = ledger.rounds.get(generation.round or 0)
    made = generation or (round and round.candidate)
    diff = ""
    if round and made:
        before = ledger.trees.load(generations[round.incumbent].tree)
        diff = unified_diff(before, ledger.trees.load(made.tree))
    proposals = ledger.proposals.of_round(round.number) if round else []
    return Shown(generation=generation, round=round, proposals=tuple(proposals), diff=diff)


def show_lines(shown: Shown) -> Iterator[str]:
    """All but the diff."""
    if shown.generation:
        yield from _generation_lines(shown.generation)
    if shown.round:
        yield from _round_lines(shown.round)
    for proposal in shown.proposals:
        if not shown.generation or proposal.fate == "kept":
            detail = f" ({one_line(proposal.detail)})" if proposal.detail else ""
            text = f"{proposal.fate}{detail} {proposal.summary}"
            yield words.field(f"Proposal {proposal.number}", text)


def _generation_lines(generation: Generation) -> Iterator[str]:
    yield words.field(generation.tag, words.kept_for(generation))
    yield words.field("Commit", f"{generation.commit}  {words.when(generation.at)}")
    if readings := generation.readings:
        scores = ", ".join(f"{reading.score:.3f}" for reading in readings[-8:])
        yield words.field("Readings", f"{'…, ' * (len(readings) > 8)}{scores}")
    if generation.cost_per_task is not None:
        yield words.field("Cost", f"{generation.cost_per_task:.3g} s of CPU a task")
    for rescore in generation.rescores:
        if rescore.against != generation.tag:
            yield words.field("Rescored", words.rescored(rescore))


def _round_lines(round: Round) -> Iterator[str]:
    yield words.field(f"Round {round.number}", words.verdict(round))
    yield words.field("Spent", _spent(round))
    for intervention in round.interventions:
        yield words.field("Operator", f"{intervention.kind}: {one_line(intervention.detail)}")
    if round.candidate:
        yield words.field("Candidate", round.candidate.ref)
        yield words.field("Odds", _odds(round.candidate.odds))
    if round.verdict:
        yield words.field("Evidence", _evidence(round.verdict))


def _spent(round: Round) -> str:
    return f"{counted(round.runs, 'run')}, {round.seconds:.0f} s, ${round.usd:.2f}"


def _odds(odds: Odds) -> str:
    saving = f" and a saving of {odds.saving:.0%}" if odds.saving else ""
    return f"{odds.chance:.0%} of a keep, claiming {signed(odds.gain)}{saving}"


def _evidence(verdict: Verdict) -> str:
    up = sum(gain > 0 for gain in verdict.by_task.values())
    return (
        f"{span(verdict.interval, verdict.level)} after {counted(verdict.runs, 'hidden run')}; "
        f"up on {up} of {counted(len(verdict.by_task), 'task')}"
    )
