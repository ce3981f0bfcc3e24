"""The sentences and lines that every view of the record shares."""

import textwrap
from datetime import datetime

from rsi.store.record import Generation, Rescore, Resolution, Round
from rsi.text import counted, signed, span

WIDTH = 80
_LABEL = 13
_OPENINGS = {
    "kept": "Kept as {}",
    "rolled-back": "Rolled back",
    "held": "Passed, but NO_KEEP is on",
    "not-ready": "No candidate",
    "waiting": "The candidate waits",
    "reverted": "Reverted as {}",
    "failed": "Failed",
    "abandoned": "Abandoned",
}


def verdict(round: Round) -> str:
    return f"{_OPENINGS[round.outcome].format(round.generation)}: {round.reason}"


def kept_for(generation: Generation) -> str:
    if generation.gain is None:
        return f"the files of {generation.restores}" if generation.restores else "the start"
    cost = f" at {generation.cost_ratio:.0%} of the cost" if generation.cost_ratio else ""
    return f"{generation.kind}, {signed(generation.gain)} a task (t {generation.t:.1f}){cost}"


def rescored(rescore: Rescore) -> str:
    return (
        f"{signed(rescore.gain)} over {rescore.against} ({span(rescore.interval, rescore.level)}, "
        f"on {counted(rescore.instances, 'fresh instance')})"
    )


def detects(resolution: Resolution) -> str:
    second = resolution.second_mde and f", {signed(resolution.second_mde)} at the second look"
    return f"detects {signed(resolution.mde)}{second or ''} (run sd {resolution.run_sd:.3g})"


def when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def field(label: str, text: str) -> str:
    """A labelled line, wrapped under itself."""
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=f"{label} ".ljust(_LABEL),
        subsequent_indent=" " * _LABEL,
        break_on_hyphens=False,
    )


def indented(text: str) -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 6, break_on_hyphens=False
    )
