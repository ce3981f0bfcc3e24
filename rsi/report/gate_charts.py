"""How far the gate and the forecasts can be trusted."""

from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from rsi.report import findings
from rsi.report.calibration import FILERS, forecasts
from rsi.report.figure import BAD, GOOD, MUTED, TINT, Chart, drawing
from rsi.report.overview import Overview
from rsi.report.power import PowerCurve
from rsi.stats.verdict import LEVEL
from rsi.store.record import Record

_MOST_WHISKERS = 80
_CHANCE_BINS = 5
_FATES: dict[bool, dict[str, Any]] = {
    True: {"label": "passed", "color": GOOD, "marker": "o", "mew": 0, "linestyle": ""},
    False: {"label": "rolled back", "color": BAD, "marker": "x", "mew": 1.1, "linestyle": ""},
}


def gate_charts(record: Record, found: Overview, power: PowerCurve | None) -> list[Chart]:
    return [*_verdicts(record, found), *([_power(power, found)] if power else [])]


def forecast_charts(record: Record, found: Overview) -> list[Chart]:
    return [_chances(record, found), _claims(record)] if found.calibration else []


def _verdicts(record: Record, found: Overview) -> Iterator[Chart]:
    judged = {r.number: r.verdict for r in record.rounds if r.decided and r.verdict}
    if not judged:
        return
    few = len(judged) <= _MOST_WHISKERS
    with drawing("Gain at each verdict") as chart:
        chart.axes.axhline(0, color=MUTED, linewidth=1)
        drawn = chart.thinned(list(judged.items()))
        for kept, style in _FATES.items():
            if some := {number: each for number, each in drawn if each.kept == kept}:
                gains = [verdict.gain for verdict in some.values()]
                chart.axes.plot(list(some), gains, markersize=6.5 if few else 3.5, **style)
                if few:
                    lows, highs = zip(*(each.interval for each in some.values()), strict=True)
                    chart.axes.vlines(list(some), lows, highs, style["color"], linewidth=1)
        chart.axes.set_xlim(0.4, record.rounds[-1].number + 0.6)
        chart.count_along_x("round")
        chart.legend()
    intervals = f", with {LEVEL:.0%} intervals" if few else ""
    chart.caption = f"Over the incumbent of the day{intervals}. {findings.pace(found.pace)}"
    yield chart


def _power(curve: PowerCurve, found: Overview) -> Chart:
    gains, prospects = list(curve.prospects), curve.prospects.values()
    chances = np.array([prospect.kept for prospect in prospects])
    trials = np.array([prospect.trials for prospect in prospects])
    errors = np.sqrt(chances * (1 - chances) / trials)
    with drawing("Power: the chance that a true gain is kept") as chart:
        chart.axes.fill_between(gains, chances - errors, chances + errors, color=TINT, linewidth=0)
        chart.axes.plot(gains, chances, "o-", color=GOOD)
        chart.axes.set(xlabel="true gain", ylim=(-0.03, 1.04))
        chart.axes.yaxis.set_major_formatter(PercentFormatter(1))
    pairing = ", paired as recent candidates were" if curve.paired else ""
    chart.caption = (
        f"{findings.gate(found.resolution)} Each point is {trials.min()} or more simulated "
        f"gates{pairing}; the band is one standard error."
    )
    return chart


def _chances(record: Record, found: Overview) -> Chart:
    with drawing("Forecast chance, and the share that passed") as chart:
        chart.axes.plot((0, 1), (0, 1), "--", color=MUTED, linewidth=1, label="perfect")
        for filer, colour, marker in zip(FILERS, (GOOD, MUTED), "os", strict=True):
            made = sorted(forecasts(record, filer), key=lambda forecast: forecast.chance)
            bins = [list(some) for _, some in groupby(made, lambda each: _bin(each.chance))]
            if bins:
                chart.axes.scatter(
                    [fmean(forecast.chance for forecast in some) for some in bins],
                    [fmean(forecast.kept for forecast in some) for some in bins],
                    [25 + 120 * len(some) / len(made) for some in bins],
                    color=colour,
                    marker=marker,
                    label=f"{filer}'s odds",
                    zorder=3,
                )
        chart.axes.set(xlabel="chance filed", xlim=(-0.05, 1.05), ylim=(-0.07, 1.07))
        chart.axes.set_xticks([0, 0.25, 0.5, 0.75, 1])
        for axis in (chart.axes.xaxis, chart.axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        chart.legend()
    chart.caption = " ".join(
        f"The {filer}'s odds: {findings.forecasts(each)}"
        for filer, each in found.calibration.items()
    )
    return chart


def _bin(chance: float) -> int:
    return min(int(chance * _CHANCE_BINS), _CHANCE_BINS - 1)


def _claims(record: Record) -> Chart:
    with drawing("Claimed gain, and the gain measured") as chart:
        made = chart.thinned(forecasts(record))
        claims = [0.0, *(forecast.claimed for forecast in made)]
        ends = min(claims), max(claims)
        for kept, style in _FATES.items():
            if some := [(each.claimed, each.measured) for each in made if each.kept == kept]:
                size = 6.5 if len(made) <= _MOST_WHISKERS else 3.5
                chart.axes.plot(*zip(*some, strict=True), markersize=size, **style)
        chart.axes.plot(ends, ends, "--", color=MUTED, linewidth=1, label="as claimed")
        chart.axes.set_xlabel("gain claimed")
        chart.legend()
    chart.caption = "Claims are filed before any hidden run. A mark below the line overclaimed."
    return chart
