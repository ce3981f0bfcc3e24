"""`rsi digest`: one screen of Markdown, from generations.json alone."""

from collections.abc import Iterable, Iterator

from rsi.report import findings, words
from rsi.report.markdown import bullet, escaped
from rsi.report.overview import Overview, overview
from rsi.store.record import Record, Round
from rsi.text import counted

_WHOSE = {"proposer": "Your", "loop": "The loop's"}
_OBJECTIONS = {"guards": "; a guard objected to a loss or a cost", "budget": "; the budget ran out"}


def digest(record: Record, *, for_proposer: bool = False) -> str:
    """The proposer's has verdicts and rounded overall figures, and no round's reason."""
    found = overview(record)
    if for_proposer:
        return _section("# The loop so far", _for_proposer(found))
    opening = [findings.gain(found), *_labelled(findings.needs(found))]
    if last := found.last_round:
        calm = " Nothing in the record needs you." * (len(opening) == 1)
        opening.append(f"Round {last.number} was the last, at {words.when(last.started)}.{calm}")
    sections = [
        _section(f"# {findings.headline(found)}", opening),
        _section("## Recent verdicts", (_verdict(round, record) for round in found.recent)),
        _section("## Standing", _labelled(findings.standing(found))),
    ]
    return "\n".join(filter(None, sections))


def verdict_for_proposer(round: Round) -> str:
    """The outcome with rounded overall figures. A round's reason may hold a hidden task's."""
    if (verdict := round.verdict) is None:
        return words.opening(round)
    cost = f" at about {verdict.cost_ratio:.1f} times the cost" if verdict.cost_ratio else ""
    objection = _OBJECTIONS.get(verdict.stage, "")
    return f"{words.opening(round)}: about {_rounded(verdict.gain)} a task{cost}{objection}"


def _section(heading: str, items: Iterable[str]) -> str:
    bullets = [bullet(item) for item in items]
    return "\n".join([heading, "", *bullets, ""]) if bullets else ""


def _labelled(sentences: dict[str, str]) -> list[str]:
    return [f"**{label}.** {sentence}" for label, sentence in sentences.items()]


def _verdict(round: Round, record: Record) -> str:
    line = f"Round {round.number}. {escaped(words.verdict(round))}."
    if round.outcome == "kept":
        [kept] = (each for each in record.generations if each.tag == round.generation)
        line += f" {escaped(words.provenance(kept))}."
    return line


def _for_proposer(found: Overview) -> Iterator[str]:
    incumbent, total = found.incumbent.tag, found.total
    over = f", about {_rounded(total.gain)} a task over v0" if total else ""
    yield f"The incumbent is {incumbent}{over}."
    for round in found.recent:
        tried = "; ".join(round.candidate.changes) if round.candidate else ""
        yield f"Round {round.number}. {verdict_for_proposer(round)}. {escaped(tried)}".strip()
    if found.resolution and (mde := found.resolution.second_mde or found.resolution.mde):
        yield f"The gate detects about {_rounded(mde)}; smaller gains must be stacked."
    for by, odds in found.calibration.items():
        yield (
            f"{_WHOSE[by]} "
            f"{counted(odds.forecasts, 'forecast')} expected {odds.chance:.0%} to pass, and "
            f"{odds.kept:.0%} did (Brier score {odds.brier:.2f}). They claimed about "
            f"{_rounded(odds.claimed)}, and the gate measured about {_rounded(odds.measured)}."
        )
    if found.stall:
        yield f"No keep for {found.stall.rounds:,} rounds: {found.stall.cause}."


def _rounded(gain: float) -> str:
    """To one digit: exact hidden figures, round after round, are something to fit a solver to."""
    return f"{float(f'{gain:.1g}'):+g}"
