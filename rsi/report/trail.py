"""The geometry of one verdict's evidence against the boundaries.

A page may hold hundreds of these, and Matplotlib takes 50 ms over a figure, so a template draws
them. Places are percentages of the plot, from its top left.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import NormalDist

from matplotlib.ticker import MaxNLocator

from rsi.stats.verdict import Look, Verdict

_Place = tuple[float, float]
_QUESTIONS = {
    "cost": "It is cheaper. Is it no worse?",
    "against best": "Is it no worse than the best generation?",
}


@dataclass(frozen=True)
class Trail:
    gains: list[_Place]
    band: list[_Place]  # the outline of the interval around the gains
    keep_above: list[_Place]
    refuse_below: list[_Place]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]


def trails(verdict: Verdict) -> dict[str, Trail]:
    """By the question asked: a cheaper candidate faces further tests, with bars of their own."""
    questions = groupby(verdict.looks, lambda look: _QUESTIONS.get(look.stage, "Is it smarter?"))
    reach = NormalDist().inv_cdf((1 + verdict.level) / 2)
    return {question: _trail(list(looks), reach) for question, looks in questions}


def _trail(looks: Sequence[Look], reach: float) -> Trail:
    last = looks[-1]
    bars = [
        bar for look in looks[len(looks) // 3 :] for bar in (look.keep_above, look.refuse_below)
    ]
    # The first bars lie far out, and would leave no room to see the evidence by.
    seen = [0, last.gain - reach * last.error, last.gain + reach * last.error]
    seen += [look.gain for look in looks] + [bar for bar in bars if bar is not None]
    margin = 0.15 * (max(seen) - min(seen)) or 1.0
    low, high = min(seen) - margin, max(seen) + margin
    aside = max(0.06 * (last.runs - looks[0].runs), 1)
    left, right = looks[0].runs - aside, last.runs + aside

    def across(value: float) -> float:
        return round(100 * (value - left) / (right - left), 1)

    def down(value: float) -> float:
        return round(100 * (high - value) / (high - low), 1)

    def line(value: Callable[[Look], float | None]) -> list[_Place]:
        return [(across(look.runs), down(y)) for look in looks if (y := value(look)) is not None]

    upper = line(lambda look: look.gain + reach * look.error)
    return Trail(
        gains=line(lambda look: look.gain),
        band=upper + line(lambda look: look.gain - reach * look.error)[::-1],
        keep_above=line(lambda look: look.keep_above),
        refuse_below=line(lambda look: look.refuse_below),
        x_ticks={f"{x:,.0f}": across(x) for x in _ticks(left, right) if x.is_integer()},
        y_ticks={f"{y:+g}" if y else "0": down(y) for y in _ticks(low, high)},
    )


def _ticks(low: float, high: float) -> list[float]:
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [float(tick) for tick in ticks if low <= tick <= high]
