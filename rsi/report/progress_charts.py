"""Is the solver better, and at what cost? Every score here comes from runs that chose nothing."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from statistics import fmean
from typing import NamedTuple

from rsi.report import findings
from rsi.report.figure import CARD, GOOD, INK, MUTED, TINT, Chart, drawing, thinned
from rsi.report.overview import Overview
from rsi.report.trends import comparable_readings
from rsi.stats.verdict import LEVEL
from rsi.store.record import Generation, Interval, Record

_MOST_MARKED = 40


class Point(NamedTuple):
    x: float
    y: float
    interval: Interval | None = None


def progress_charts(record: Record, found: Overview) -> list[Chart]:
    return [*_score(record), *_cost(record), *_gain(record), *_readings(record, found)]


def pooled_score(generation: Generation) -> Point | None:
    """The mean of its readings. They are independent, so their errors add in quadrature."""
    if not (readings := comparable_readings(generation)):
        return None
    score = fmean(reading.score for reading in readings)
    reach = math.hypot(*(r.interval[1] - r.score for r in readings if r.interval)) / len(readings)
    return Point(generation.number, score, (score - reach, score + reach))


def _gain(record: Record) -> Iterator[Chart]:
    totals = {
        generation.number: rescore
        for generation in record.generations[1:]
        for rescore in generation.rescores
        if rescore.against == "v0"
    }
    if not totals:
        return
    with drawing("Gain over v0") as chart:
        chart.axes.axhline(0, color=MUTED, linewidth=1)
        _trace(chart, [Point(0, 0), *(Point(x, r.gain, r.interval) for x, r in totals.items())])
        _along_generations(chart, record)
    level = max(rescore.level for rescore in totals.values())
    chart.caption = (
        f"Each generation beside v0 on the same fresh hidden instances, with {level:.0%} intervals."
    )
    yield chart


def _score(record: Record) -> Iterator[Chart]:
    read = [(each, point) for each in record.generations if (point := pooled_score(each))]
    if not read:
        return
    with drawing("Score by generation") as chart:
        chart.caption = f"Hidden runs made after each keep, with {LEVEL:.0%} intervals."
        eras = [list(era) for _, era in groupby(read, lambda r: r[0].readings[-1].conditions)]
        for era in eras:
            _trace(chart, [point for _, point in era])
        if len(eras) > 1:
            chart.caption += " The line breaks where the tasks or limits changed."
        if record.total and not (newest := record.generations[-1]).readings:
            xs, ys = (read[-1][1].x, newest.number), (read[-1][1].y, record.total.score)
            chart.axes.plot(xs, ys, "o:", color=GOOD, mfc=CARD, mew=1.6, markevery=[1])
            chart.caption += (
                f" {newest.tag} awaits a reading: the ring is from its fresh runs beside v0."
            )
        _along_generations(chart, record)
    yield chart


def _cost(record: Record) -> Iterator[Chart]:
    costs = {
        generation.number: generation.cost_per_task
        for generation in record.generations
        if generation.cost_per_task is not None and generation.cost_unit == record.cost_unit
    }
    if not costs:
        return
    scale, unit = 1, "dollars" if record.cost_unit == "usd" else "seconds of CPU"
    if record.cost_unit == "cpu_s" and max(costs.values()) < 1:
        scale, unit = 1000, "milliseconds of CPU"
    with drawing("Cost by generation") as chart:
        _trace(chart, [Point(x, scale * cost) for x, cost in costs.items()], MUTED, "s")
        chart.axes.set_ylim(0, 1.15 * scale * max(costs.values()) or 1)
        _along_generations(chart, record)
    chart.caption = f"The mean cost of one run, in {unit}."
    if record.cost_unit == "cpu_s":
        chart.caption += " Each was timed in its own day, so the machine's load shows too."
    yield chart


def _readings(record: Record, found: Overview) -> Iterator[Chart]:
    if sum(len(generation.readings) for generation in record.generations) < 2:
        return
    with drawing("Readings, round by round") as chart:
        readings = chart.thinned([r for each in record.generations for r in each.readings])
        few = len(readings) <= 3 * _MOST_MARKED
        rounds, scores = [r.round for r in readings], [r.score for r in readings]
        chart.axes.plot(
            rounds, scores, "o", color=INK if few else MUTED, ms=4 if few else 1.2, label="reading"
        )
        levels = [
            (point.y, taken[0].round - 0.4, taken[-1].round + 0.4)
            for each in record.generations
            if (point := pooled_score(each)) and (taken := comparable_readings(each))
        ]
        if levels:
            ys, starts, ends = zip(*chart.thinned(levels), strict=True)
            chart.axes.hlines(
                ys, starts, ends, GOOD, lw=2, label="generation's mean", zorder=1 if few else 3
            )
        chart.count_along_x("round")
        chart.legend()
    chart.caption = "Each reading meets new instances. " + findings.decay(
        found.decay, record.incumbent
    )
    yield chart


def spend_chart(record: Record, found: Overview) -> Chart:
    paid = any(round.usd for round in record.rounds)
    per, unit = _time_unit(found.spend.seconds)
    with drawing("Spend over time" if paid else f"{unit.title()} of work, at no charge") as chart:
        amounts = [round.usd if paid else round.seconds / per for round in record.rounds]
        start = record.rounds[0].started
        ends = [(r.started - start).total_seconds() + r.seconds for r in record.rounds]
        step, name = _time_unit(ends[-1])
        xs, ys = [0.0, *(end / step for end in ends)], [0.0, *accumulate(amounts)]
        shaded = thinned(xs), thinned(ys)
        chart.axes.fill_between(*shaded, color=TINT, linewidth=0, alpha=0.5)
        chart.axes.plot(xs, ys, color=GOOD)
        kept = [place for place, r in enumerate(record.rounds, 1) if r.outcome == "kept"]
        if 0 < len(kept) <= _MOST_MARKED:
            chart.axes.plot(xs, ys, "o", color=GOOD, markevery=kept, label="keep", clip_on=False)
            chart.legend()
        chart.axes.set(xlabel=f"{name} since the first round", ylim=(0, None))
        chart.axes.yaxis.set_major_formatter("${x:g}" if paid else "{x:g}")
    chart.caption = findings.spend(found)
    return chart


def _time_unit(seconds: float) -> tuple[int, str]:
    units = ((86400, "days"), (3600, "hours"), (60, "minutes"))
    return next((unit for unit in units if seconds >= 2 * unit[0]), (1, "seconds"))


def _trace(chart: Chart, points: Sequence[Point], colour: str = GOOD, marker: str = "o") -> None:
    """A line, with whiskers while there is room for them and a band when there is not."""
    few, points = len(points) <= _MOST_MARKED, chart.thinned(points)
    xs, ys, _ = zip(*points, strict=True)
    chart.axes.plot(xs, ys, color=colour, marker=marker if few else "", zorder=3)
    if bounded := [(point.x, *point.interval) for point in points if point.interval]:
        xs, lows, highs = zip(*bounded, strict=True)
        if few:
            chart.axes.vlines(xs, lows, highs, TINT, linewidth=6.5)
        else:
            chart.axes.fill_between(xs, lows, highs, color=TINT, linewidth=0)


def _along_generations(chart: Chart, record: Record) -> None:
    last = record.generations[-1].number
    margin = max(0.3, 0.03 * last)
    chart.axes.set_xlim(-margin, last + margin)
    chart.count_along_x("generation", "v")
