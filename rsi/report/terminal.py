"""Tables and diffs on a terminal. Nothing in them is read as markup."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.style import Style
from rich.table import Table
from rich.text import Text

from rsi.report import words
from rsi.store.record import CostUnit, Rescore
from rsi.text import printable, signed

if TYPE_CHECKING:
    from rsi.stats.total import Total

_DIFF_COLOURS = {r"^\+.*": "green", r"^-.*": "red", r"^@.*": "cyan"}
_HISTORY_COLOURS = {r"^((round|generation) .*|[rv]\d+)": "yellow"}


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(table)


def print_side_by_side(
    names: Sequence[str], totals: Sequence["Total | Rescore"], unit: CostUnit = "cpu_s"
) -> None:
    """Each solver's score, and its gain over the first."""
    from rsi.stats.total import CONFIDENCE  # scipy: too slow for `rsi log` and `rsi show`

    rows = []
    for place, (name, total) in enumerate(zip(names, totals, strict=True)):
        cost = total.cost_per_task if isinstance(total, Rescore) else total.cost
        interval = " to ".join(map(signed, total.interval or ()))
        gain = [signed(total.gain), interval] if place else ["", ""]
        rows.append([name, f"{total.score:.3f}", *gain, words.cost(cost or 0, unit)])
    print_table(["solver", "score", "gain", f"{CONFIDENCE:.0%} interval", "cost a task"], rows)


def print_history(lines: Iterable[str]) -> None:
    _print_coloured("\n".join(lines), _HISTORY_COLOURS)


def print_diff(diff: str) -> None:
    _print_coloured(diff, _DIFF_COLOURS)


def _print_coloured(text: str, colours: Mapping[str, str]) -> None:
    """As git colours it on a terminal; plain when piped, or under NO_COLOR."""
    console, text = Console(), printable(text)
    if console.is_terminal and not (console.no_color or console.is_dumb_terminal):
        for pattern, colour in colours.items():
            text = re.sub(pattern, Style(color=colour).render(r"\g<0>"), text, flags=re.MULTILINE)
    print(text, flush=True)
