"""The sentences and lines that every view of the record shares."""

import math
from collections.abc import Sequence
from datetime import datetime

from rich.cells import cell_len, chop_cells, set_cell_size

from rsi.stats.verdict import Verdict
from rsi.store.record import CostUnit, Generation, Rescore, Resolution, Round
from rsi.text import counted, one_line, printable, signed, span, unsigned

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


def opening(round: Round) -> str:
    return _OPENINGS[round.outcome].format(round.generation)


def verdict(round: Round) -> str:
    return f"{opening(round)}: {round.reason}"


def provenance(generation: Generation) -> str:
    used = f"; used {', '.join(generation.method)}" if generation.method else ""
    return ("Unassisted" if generation.unassisted else "With the operator's help") + used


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


def evidence(verdict: Verdict) -> str:
    gains = verdict.by_task.values()
    up = f"; up on {sum(gain > 0 for gain in gains)} of {len(gains)} tasks" * (len(gains) > 1)
    return (
        f"{span(verdict.interval, verdict.level)} after {counted(verdict.runs, 'hidden run')}{up}"
    )


def spent(round: Round) -> str:
    return f"{counted(round.runs, 'run')}, {duration(round.seconds)}, {usd(round.usd)}"


def detects(resolution: Resolution) -> str:
    second = resolution.second_mde and f", {signed(resolution.second_mde)} at the second look"
    return f"detects {signed(resolution.mde)}{second or ''} (run sd {unsigned(resolution.run_sd)})"


def usd(dollars: float) -> str:
    """To the cent, or to two digits where that is finer."""
    digits = 1 - math.floor(math.log10(dollars)) if dollars > 0 else 0
    return f"${dollars:,.{min(max(digits, 2), 8)}f}"


def amount(cost: float, unit: CostUnit) -> str:
    if unit == "usd":
        return usd(cost)
    return f"{cost:,.1f} s" if cost >= 0.9995 else f"{1000 * cost:.3g} ms"


def cost(per_task: float, unit: CostUnit) -> str:
    return amount(per_task, unit) + " of CPU" * (unit == "cpu_s")


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}"


def latest(items: Sequence[str], most: int) -> str:
    return "…, " * (len(items) > most) + ", ".join(items[-most:])


def field(label: str, text: str) -> str:
    """A labelled line, wrapped under itself."""
    return _wrapped(f"{label} ".ljust(_LABEL), text, _LABEL)


def indented(text: str) -> str:
    return _wrapped(" " * 4, text, 6)


def clipped(text: str) -> str:
    line = one_line(text, WIDTH)
    return line if cell_len(line) <= WIDTH else set_cell_size(line, WIDTH - 1) + "…"


def _wrapped(opening: str, text: str, indent: int) -> str:
    """By the columns that it will take: escape codes are spelt out, and some letters take two."""
    lines, line = [], opening
    for word in printable(" ".join(text.split())).split():
        for piece in chop_cells(word, WIDTH - max(indent, len(opening))):
            if cell_len(line + piece) > WIDTH:
                lines.append(line.rstrip())
                line = " " * indent
            line += f"{piece} "
    return "\n".join([*lines, line.rstrip()])
