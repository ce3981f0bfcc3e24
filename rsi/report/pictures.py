"""Valid answers to the built-in tasks, drawn so that a better one looks better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from rsi.report.figure import BAD, CARD, GOOD, GRID, INK, MUTED, TINT, Chart, drawing
from rsi.store.pictures import Scene, Subject

_Instance = dict[str, Any]
_Box = tuple[float, float, float, float]  # left, bottom, width and height


@dataclass(frozen=True)
class _Painter:
    paint: Callable[[Axes, _Instance, Any], None]
    objective: str
    key: str
    is_map: bool = False


def scene_charts(scene: Scene) -> list[Chart]:
    """One for each solution, all to one scale. There are none for an instance with no map."""
    painter = _PAINTERS[scene.subject]
    if scene.instance.get("coordinates", ()) is None:
        return []
    charts: list[Chart] = []
    for solution in scene.solutions:
        outcome = "no valid answer"
        if solution.objective is not None:
            outcome = painter.objective.format(f"{solution.objective:,.0f}")
        title, height = f"{solution.tag}: {outcome}", 4.2 if painter.is_map else 3.0
        with drawing(title, height, bare=painter.is_map or solution.answer is None) as chart:
            if solution.answer is not None:
                painter.paint(chart.axes, scene.instance, solution.answer)
                _match_scale(chart, painter, scene)
        charts.append(chart)
    return charts


def scene_key(scene: Scene) -> str:
    return _PAINTERS[scene.subject].key


def _match_scale(chart: Chart, painter: _Painter, scene: Scene) -> None:
    """Paint the other answers on a hidden twin, only to learn how much room they take."""
    if painter.is_map:
        chart.axes.set_aspect("equal")
    else:
        twin = chart.axes.figure.add_axes((0, 0, 1, 1))
        for solution in scene.solutions:
            if solution.answer is not None:
                painter.paint(twin, scene.instance, solution.answer)
        chart.axes.update_datalim(twin.dataLim.get_points())
        twin.remove()
    chart.axes.margins(0.03)
    chart.axes.autoscale_view()


def _routes(axes: Axes, instance: _Instance, routes: list[list[int]]) -> None:
    places = np.array(instance["coordinates"])
    legs = [places[[0, stop]] for route in routes for stop in {route[0], route[-1]}]
    axes.add_collection(LineCollection(legs, colors=MUTED, linewidths=0.8, linestyles=":"))
    axes.add_collection(LineCollection([places[route] for route in routes], colors=GOOD, lw=1.5))
    axes.plot(*places[1:].T, "o", color=INK, markersize=3.5)
    axes.plot(*places[0], "s", color=BAD, markeredgecolor=CARD, markersize=11)


def _tour(axes: Axes, instance: _Instance, order: list[int]) -> None:
    stops = np.array(instance["coordinates"])[[*order, order[0]]]
    axes.plot(*stops.T, color=GOOD, linewidth=1.5)
    axes.plot(*stops.T, "o", color=INK, markersize=3)


def _bins(axes: Axes, instance: _Instance, bins: list[list[int]]) -> None:
    sizes, capacity = instance["items"], instance["capacity"]
    fills = sorted((sum(sizes[item] for item in bin) / capacity for bin in bins), reverse=True)
    axes.stairs([1] * len(fills), baseline=fills, fill=True, color=BAD)
    axes.stairs(fills, fill=True, color=TINT)
    axes.stairs(fills, color=INK, linewidth=1, baseline=None)
    axes.set_xlabel("bins, fullest first")
    axes.yaxis.set_major_formatter("{x:.0%}")


def _schedule(axes: Axes, instance: _Instance, starts: list[list[int]]) -> None:
    booked = [
        (job, start, machine, duration)
        for job, operations in enumerate(instance["jobs"])
        for start, (machine, duration) in zip(starts[job], operations, strict=True)
    ]
    end = max(start + duration for _, start, _, duration in booked)
    _boxes(axes, [(start, row - 0.38, length, 0.76) for job, start, row, length in booked if job])
    first = [(start, row - 0.38, length, 0.76) for job, start, row, length in booked if not job]
    _boxes(axes, first, INK)
    axes.axvline(end, color=BAD, linestyle="--", linewidth=1.2)
    axes.set(xlabel="time", ylabel="machine")
    axes.grid(visible=False)


def _changeovers(axes: Axes, instance: _Instance, order: list[int]) -> None:
    costs = [instance["costs"][a][b] for a, b in pairwise([*order, order[0]])]
    _boxes(axes, [(step, 0, 1, cost) for step, cost in enumerate(costs)], GOOD)
    axes.set_xlabel("changeovers, in order")


def _warehouses(axes: Axes, instance: _Instance, sites: list[int]) -> None:
    costs = np.array(instance["service_costs"])[sites]
    serving = np.bincount(costs.argmin(axis=0), costs.min(axis=0), len(sites))
    opening = [instance["opening_costs"][site] for site in sites]
    for row, parts, colour in ((1, opening, GOOD), (0, list(serving), TINT)):
        starts = accumulate(parts, initial=0)
        _boxes(axes, [(x, row - 0.35, w, 0.7) for x, w in zip(starts, parts, strict=False)], colour)
    axes.set_yticks([0, 1], ["serve", "open"])
    axes.set_xlabel("cost")
    axes.grid(visible=False)


def _floor(axes: Axes, instance: _Instance, rooms: list[int]) -> None:
    flows, places = instance["flows"], _map_of(np.array(instance["distances"]))
    pairs = [(a, b) for a, b in combinations(range(len(rooms)), 2) if flows[a][b]]
    heaviest = max((flows[a][b] for a, b in pairs), default=1)
    weights = [flows[a][b] / heaviest for a, b in pairs]
    links = LineCollection([places[[rooms[a], rooms[b]]] for a, b in pairs], colors=GOOD)
    links.set(linewidth=[0.3 + 2.7 * weight**2 for weight in weights], alpha=0.65)
    axes.add_collection(links)
    axes.plot(*places.T, "s", color=CARD, markeredgecolor=INK, markersize=9)


def _map_of(distances: Any) -> Any:
    """Points in the plane with about these distances: classical scaling (Torgerson 1952)."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    return (vectors * np.sqrt(values.clip(0)))[:, [-1, -2]]


def _cut(axes: Axes, instance: _Instance, sides: list[int]) -> None:
    order = sorted(range(len(sides)), key=sides.__getitem__)
    angles = np.pi / 2 + 2 * np.pi * (np.argsort(order) + 0.5) / len(order)
    apart = np.array(sides) * 0.5
    places = np.column_stack([np.cos(angles) + apart, np.sin(angles)])
    for crosses, colour in ((True, GRID), (False, BAD)):
        edges = [[a, b] for a, b, _ in instance["edges"] if (sides[a] != sides[b]) == crosses]
        axes.add_collection(LineCollection([places[edge] for edge in edges], colors=colour, lw=0.7))
    axes.plot(*places.T, "o", color=INK, markersize=3.5)


def _boxes(axes: Axes, boxes: Sequence[_Box], colour: str = TINT) -> None:
    corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes]
    axes.add_collection(PolyCollection(corners, facecolors=colour, edgecolors=CARD, lw=0.7))


_PAINTERS: dict[Subject, _Painter] = {
    "van_dispatch": _Painter(
        _routes, "distance {}", "The square is the depot; dotted legs lead to and from it.", True
    ),
    "tour": _Painter(_tour, "length {}", "Each dot is a city.", True),
    "bin_packing": _Painter(_bins, "{} bins", "Room above the line is wasted."),
    "job_shop": _Painter(
        _schedule, "ends at {}", "Each box is an operation; those of the first job stand out."
    ),
    "changeover": _Painter(_changeovers, "cost {}", "Each bar is the cost of one changeover."),
    "facility_location": _Painter(
        _warehouses, "cost {}", "Each box is one site's cost, to open it or to serve from it."
    ),
    "floor_plan": _Painter(
        _floor, "cost {}", "Squares are rooms. Thick lines are heavy flows: short is good.", True
    ),
    "max_cut": _Painter(
        _cut, "weight {}", "The two arcs are the sides. Edges within a side are lost.", True
    ),
}
