"""Why the loop has stopped finding keeps, and which setting would help."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import fmean
from typing import Literal

from rsi.store.record import Record, Round
from rsi.text import counted, signed

STALLED_AFTER = 3
"""Rounds in a row without a keep."""

_RECENT = 10
_REMEMBERED = 50
_HINT = 0.5  # standard errors; a gain above this may well be real
_FEWEST_PROPOSALS = 3  # a round
_MEASURED = {"on trial", "folded", "near miss", "dropped", "kept", "rolled back", "held"}
_REPEATS = {"duplicate", "no effect", "no-change"}
_BLAMELESS = {"set aside", "conflicted"}

Cause = Literal[
    "rounds fail",
    "keeps are held",
    "budget too small",
    "proposals invalid",
    "proposals repeat",
    "too noisy",
    "practice misleads",
    "no headroom",
]

_STRONGER = "a stronger `model` under `[proposer]`"
_MORE_RUNS = "Raise `runs_per_round` and `minutes_per_round` under `[budget]`"
_MEND: dict[str, str] = {
    "cut-off": "Raise `max_tokens` under `[proposer]`",
    "too-long": "Lower `prompt_chars` under `[proposer]`",
    "out-of-bounds": "Widen `editable` under `[solver]`",
    "timeout": "Raise `timeout_s` under `[proposer]`",
    "exit": "Mend `command` under `[proposer]`",
    "bad-call": "Turn off `native_tools` under `[proposer]`",
    "runaway": "Raise `steps_per_proposal` under `[proposer]`",
    "over-budget": "Raise `usd_per_proposal` or `minutes_per_proposal` under `[proposer]`",
    "crashed": "Raise `timeout_s` under `[solver]` if they time out",
}


@dataclass(frozen=True)
class Stall:
    rounds: int
    cause: Cause
    evidence: str
    advice: str  # our own words, with settings and commands between backticks


def stall(record: Record) -> Stall | None:
    newest_first = takewhile(lambda round: not round.generation, reversed(record.rounds))
    barren = [r for r in newest_first if r.kind == "propose" and r.outcome != "abandoned"]
    if len(barren) < STALLED_AFTER:
        return None
    recent = barren[:_RECENT]
    found = _obstacle(recent) or _poor_proposals(recent) or _few_proposals(recent)
    if not found and len(barren) >= _patience(record):
        found = _no_signal(recent, record)
    return Stall(len(barren), *found) if found else None


def _patience(record: Record) -> float:
    """With nothing amiss, a wait is a stall only once it is twice the usual one between keeps."""
    keeps = [round.number for round in record.rounds[-_REMEMBERED:] if round.outcome == "kept"]
    usual = (keeps[-1] - keeps[0]) / (len(keeps) - 1) if keeps[1:] else 0
    return min(2 * usual, _RECENT)


_Diagnosis = tuple[Cause, str, str]


def _obstacle(rounds: Sequence[Round]) -> _Diagnosis | None:
    """Something other than the search itself. Once the newest round is past it, it is history."""
    newest, last = rounds[0], f"of the last {len(rounds)} rounds"
    alike = sum(round.outcome == newest.outcome for round in rounds)
    if newest.outcome == "failed":
        return "rounds fail", f"{alike} {last} failed", "`rsi check` names the cause and the fix"
    if newest.outcome == "held":
        return "keeps are held", f"{alike} {last} passed the gate", "`rsi flag NO_KEEP off`"
    if newest.outcome == "waiting":
        return "budget too small", f"{alike} {last} ended before a verdict", _MORE_RUNS
    capped = sum(bool(round.cap) for round in rounds)
    if newest.cap and (2 * capped > len(rounds) or not newest.proposals):
        caps = [key for key in ("usd_total", "usd_per_day") if key in newest.cap]
        advice = f"Raise `{caps[0] if caps else 'usd_per_round'}` under `[budget]`"
        return "budget too small", f"{capped} {last} reached a spend cap", advice
    return None


def _poor_proposals(rounds: Sequence[Round]) -> _Diagnosis | None:
    fates = sum((Counter(round.proposals) for round in rounds), Counter[str]())
    harmless = _MEASURED | _REPEATS | _BLAMELESS
    faults = Counter({fate: count for fate, count in fates.items() if fate not in harmless})
    repeats = sum(fates[fate] for fate in _REPEATS)
    if 2 * (faults.total() + repeats) <= fates.total():
        return None
    made = counted(fates.total(), "proposal")
    if repeats > faults.total():
        advice = f"Point somewhere new with `rsi steer TEXT`, or try {_STRONGER}"
        return (
            "proposals repeat",
            f"{repeats} of {made} changed nothing or were seen before",
            advice,
        )
    [(worst, count)] = faults.most_common(1)
    mend = _MEND.get(worst, "Raise `edit_retries` or change `edits` under `[proposer]`")
    evidence = f"{faults.total()} of {made} could not be scored ({count} {worst})"
    return "proposals invalid", evidence, f"{mend}, or try a stronger model"


def _few_proposals(rounds: Sequence[Round]) -> _Diagnosis | None:
    made = sum(sum(round.proposals.values()) for round in rounds)
    if made >= _FEWEST_PROPOSALS * len(rounds):
        return None
    evidence = f"the last {len(rounds)} rounds made only {counted(made, 'proposal')}"
    return "budget too small", evidence, _MORE_RUNS


def _no_signal(rounds: Sequence[Round], record: Record) -> _Diagnosis:
    """Sound proposals were scored, so either their gains hide in the noise or there are none."""
    judged = [(r.candidate.odds, r.verdict) for r in rounds if r.candidate and r.verdict]
    if len(judged) >= STALLED_AFTER:
        claimed = fmean(odds.gain for odds, _ in judged)
        measured = fmean(verdict.gain for _, verdict in judged)
        if measured < claimed / 4:
            evidence = f"{len(judged)} candidates claimed gains that hidden runs did not bear out"
            advice = "Make the practice tasks more like the hidden ones, in `[tasks]`"
            return "practice misleads", evidence, advice
    hints = [r.verdict.gain for r in rounds if r.verdict and r.verdict.t > _HINT]
    claims = [round.claim for round in rounds if round.claim and not round.verdict]
    hints += [claim.gain for claim in claims if claim.gain > _HINT * claim.error]
    if 2 * len(hints) >= len(rounds) and record.resolution:
        evidence = (
            f"gains of about {signed(fmean(hints))} keep turning up, "
            f"and the gate needs {signed(record.resolution.mde)}"
        )
        return "too noisy", evidence, f"{_MORE_RUNS}; four times the runs see half the gain"
    evidence = "sound proposals were scored, and hardly any did better"
    advice = f"Try {_STRONGER}, a longer `timeout_s` under `[solver]`, or harder `[tasks]`"
    return "no headroom", evidence, advice
