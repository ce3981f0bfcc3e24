"""Matplotlib figures as inline SVG that takes its colours from the page's style sheet."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

# Stand-ins, which become the style sheet's variables. No chart relies on colour alone.
_VARIABLES = ("ink", "muted", "grid", "card", "good", "bad", "tint")
_COLOURS = {name: f"#0101{place:02x}" for place, name in enumerate(_VARIABLES)}
INK, MUTED, GRID, CARD, GOOD, BAD, TINT = _COLOURS.values()

T = TypeVar("T")

_MOST_MARKS = 1000
_WIDTH = 5.0  # inches; at this size, the labels stay legible on a phone
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 11.5,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": GRID,
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "grid.color": GRID,
    "figure.facecolor": "none",
    "xtick.color": GRID,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "ytick.major.size": 0,
    "lines.linewidth": 1.8,
    "lines.markersize": 6.5,
    "legend.frameon": False,
    "legend.fontsize": 10.5,
    "legend.labelcolor": MUTED,
}
_CLUTTER = re.compile(r'(?<=<g) id="[^"]*"|(?<=>)\s+(?=<)|; font-family: [^;"]*')
_LONG_NUMBER = re.compile(r'(?:d|x|y)="[^"]*"')


@dataclass
class Chart:
    """`svg` is filled in when the drawing ends."""

    title: str
    axes: Axes
    caption: str = ""
    omission: str = ""
    svg: Markup = Markup()  # noqa: RUF009

    def thinned(self, items: Sequence[T]) -> Sequence[T]:
        """The caption says so if any are left out."""
        if len(items) > _MOST_MARKS:
            self.omission = "There are too many points to draw, so these are an even sample."
        return thinned(items)

    def legend(self) -> None:
        self.axes.legend(
            loc="lower left",
            bbox_to_anchor=(-0.14, 1.0),
            ncols=3,
            handlelength=1.4,
            handletextpad=0.4,
            columnspacing=1.0,
        )

    def count_along_x(self, label: str, prefix: str = "") -> None:
        self.axes.set_xlabel(label)
        self.axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        self.axes.xaxis.set_major_formatter(prefix + "{x:.0f}")


def thinned(items: Sequence[T]) -> Sequence[T]:
    """As many as a chart has room for, evenly spaced up to the last."""
    return items[:: -max(math.ceil(len(items) / _MOST_MARKS), 1)][::-1]


@contextmanager
def drawing(title: str, height: float = 3.0, *, bare: bool = False) -> Iterator[Chart]:
    """Margins are fixed, since fitting them would draw every chart twice."""
    with matplotlib.style.context(["default", _STYLE, {"svg.hashsalt": title}]):
        figure = Figure(figsize=(_WIDTH, height))
        left, bottom, top = (0.02, 0.05, 0.05) if bare else (0.15, 0.55, 0.36)
        axes = figure.add_axes((left, bottom / height, 0.97 - left, 1 - (bottom + top) / height))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        if bare:
            axes.set_axis_off()
        chart = Chart(title, axes)
        yield chart
        chart.svg = _inline(figure, title)


def _inline(figure: Figure, title: str) -> Markup:
    written = io.StringIO()
    figure.savefig(written, format="svg")
    whole = written.getvalue()
    body = _CLUTTER.sub("", whole[whole.index("<g ") :])
    body = _LONG_NUMBER.sub(lambda found: re.sub(r"(\.\d)\d+", r"\1", found[0]), body)
    for name, colour in _COLOURS.items():
        body = body.replace(colour, f"var(--{name})")
    width, height = figure.get_size_inches() * 72
    opening = Markup('<svg viewBox="0 0 {:.0f} {:.0f}" role="img" aria-label="{}">')
    return opening.format(width, height, title) + Markup(body)
