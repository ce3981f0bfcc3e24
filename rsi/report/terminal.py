"""Tables and diffs on a terminal. Nothing in them is read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rsi.stats.total import CONFIDENCE, Total
from rsi.store.record import Rescore
from rsi.text import printable, signed

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(table)


def print_side_by_side(names: Sequence[str], totals: Sequence[Total | Rescore]) -> None:
    """Each solver's score, and its gain over the first."""
    rows = []
    for place, (name, total) in enumerate(zip(names, totals, strict=True)):
        cost = total.cost if isinstance(total, Total) else total.cost_per_task
        interval = " to ".join(map(signed, total.interval or ()))
        gain = [signed(total.gain), interval] if place else ["", ""]
        rows.append([name, f"{total.score:.3f}", *gain, f"{1000 * (cost or 0):.1f}"])
    print_table(["solver", "score", "gain", f"{CONFIDENCE:.0%} interval", "CPU ms"], rows)


def print_diff(diff: str) -> None:
    console = Console(soft_wrap=True)
    for line in printable(diff).splitlines():
        console.print(Text(line, _DIFF_STYLES.get(line[:1], "")))
