"""van-dispatch instances from CVRPLIB and JSON files, and answers from .sol files."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field, JsonValue
from vrplib.parse import parse_solution, parse_vrplib
from vrplib.parse.parse_utils import text2lines
from vrplib.parse.parse_vrplib import group_specifications_and_sections, parse_specification

from rsi.tasks.builtin.van_dispatch import Instance, objective, rounded_distances
from rsi.tasks.faults import Malformed, shown
from rsi.tasks.formats.fields import LARGEST, Amount, Point, whole
from rsi.tasks.formats.format import Format
from rsi.tasks.json_values import Form, filled
from rsi.text import one_line

MAX_CUSTOMERS = 2_000

SPECIFICATIONS = ("DIMENSION", "CAPACITY", "EDGE_WEIGHT_TYPE")
SECTIONS = ("DEMAND_SECTION", "DEPOT_SECTION")
NUMBERED_SECTIONS = ("NODE_COORD_SECTION", "DEMAND_SECTION")
OPTIONAL = ("TYPE", "VEHICLES", "EDGE_WEIGHT_FORMAT", "NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION")
IGNORED = ("NODE_COORD_TYPE", "DISPLAY_DATA_TYPE", "DISPLAY_DATA_SECTION")
METRICS = ("EUC_2D", "CEIL_2D", "FLOOR_2D", "EXACT_2D", "LOWER_ROW", "FULL_MATRIX")

_FREE_TEXT = re.compile(r"(?i)(NAME|COMMENT)\s*:\s*(.*)")
_ROUTE = re.compile(r"(?i)route\s*#?\s*\d+\s*:((?:\s*-?\d{1,15}\b)*)")
_REMARK = re.compile(r"(?i)(?!route\s*#?\s*\d)[a-z]")


Row = Annotated[list[Annotated[float, Field(ge=0, le=LARGEST)]], Field(fail_fast=True)]


class _Routing(Form):
    capacity: Amount = Field(gt=0)
    demands: list[Amount] = Field(min_length=2, fail_fast=True)
    coordinates: Annotated[list[Point], Field(fail_fast=True)] | None = None
    distances: Annotated[list[Row], Field(fail_fast=True)] | None = None


def to_instance(fields: object) -> Instance:
    """A checked instance. Distances follow from the coordinates where they are not given."""
    given = filled(_Routing, fields)
    places = len(given.demands)
    _check_size(places)
    if given.demands[0] != 0:
        raise Malformed("the first place has a demand; put the depot first, with demand 0")
    if (most := max(given.demands)) > given.capacity:
        raise Malformed(f"a demand of {shown(most)} fits in no van; correct it or the capacity")
    if given.coordinates is not None and len(given.coordinates) != places:
        raise Malformed(f"there are {places} demands; give as many coordinates")
    distances = given.distances or rounded_distances(given.coordinates or [])
    if len(distances) != places or any(len(row) != places for row in distances):
        raise Malformed(f"there are {places} places; give coordinates, or every pair's distance")
    return {
        "capacity": given.capacity,
        "demands": given.demands,
        "coordinates": given.coordinates and _whole_where_possible(given.coordinates),
        "distances": _whole_where_possible(distances),
    }


def parse_cvrplib(text: str) -> list[dict[str, Any]]:
    # vrplib would take "EOF" or "_SECTION" within a name or comment for the keyword.
    matches = [(line, _FREE_TEXT.match(line)) for line in text2lines(text)]
    free_text = {match[1].upper(): match[2] for _, match in matches if match}
    lines = [line for line, match in matches if not match]
    try:
        _check_outline(lines)
        parsed = parse_vrplib("\n".join(lines), compute_edge_weights=False)
        fields = _fields(parsed, lines)
    except (ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise Malformed(
            f"it cannot be read as CVRPLIB ({one_line(str(error))}); "
            "give a whole, unedited .vrp file, or JSON"
        ) from None
    return [{"name": free_text.get("NAME"), **fields}]


def parse_sol(text: str) -> JsonValue:
    """The routes. Any other line, such as the stated cost, is a remark and is not believed."""
    routes = []
    for line in text2lines(text):
        if route := _ROUTE.fullmatch(line):
            routes.append("Route: " + " ".join(route[1].split()))
        elif not _REMARK.match(line):
            raise Malformed(f"{shown(line)} is not a route; write it as 'Route #1: 3 1 2'")
    if not routes:
        raise Malformed("it has no line like 'Route #1: 3 1 2'; give a .sol file, or JSON")
    # Some solvers write an empty route for each van that they do not use.
    return [route for route in parse_solution("\n".join(routes))["routes"] if route]


def _check_outline(lines: list[str]) -> None:
    """What vrplib lets pass: other problems, repeats, cut files and misnumbered rows."""
    specification_lines, blocks = group_specifications_and_sections(lines)
    pairs = [(key.upper(), value) for key, value in map(parse_specification, specification_lines)]
    titled = [(block[0].strip(" \t:"), block[1:]) for block in blocks]
    specifications, sections = dict(pairs), dict(titled)
    if (kind := specifications.get("TYPE", "CVRP")) not in ("CVRP", "ACVRP"):
        raise Malformed(f"its TYPE is {shown(kind)}; van-dispatch solves only CVRP files")
    _check_keywords([key for key, _ in pairs + titled])
    _check_specifications(specifications)
    if lines[-1] != "EOF" and titled[-1][0] != "DEPOT_SECTION":
        raise Malformed("it seems cut short; give the whole file, which ends with EOF")
    if any("EOF" in line for line in lines[:-1]):
        raise Malformed("it goes on after EOF; keep one instance in a file")
    places = specifications["DIMENSION"]
    for title in NUMBERED_SECTIONS:
        numbers = [row.split()[0].lstrip("0") for row in sections.get(title, [])]
        if title in sections and numbers != [str(n + 1) for n in range(places)]:
            raise Malformed(f"{title} must have one row for each node, 1 to {places} in order")


def _check_keywords(keywords: Sequence[str]) -> None:
    for keyword, count in Counter(keywords).items():
        if keyword not in (*SPECIFICATIONS, *SECTIONS, *OPTIONAL, *IGNORED):
            raise Malformed(
                f"van-dispatch models only a capacity, not {shown(keyword)}; "
                "remove that to solve the problem without it"
            )
        if count > 1:
            raise Malformed(f"{keyword} appears {count} times; keep one")
    for keyword in (*SPECIFICATIONS, *SECTIONS):
        if keyword not in keywords:
            raise Malformed(f"it has no {keyword}; give a whole CVRPLIB file, or JSON")


def _check_specifications(specifications: Mapping[str, Any]) -> None:
    places = specifications["DIMENSION"]
    if not isinstance(places, int):
        raise Malformed(f"DIMENSION is {shown(places)}; give the number of nodes")
    _check_size(places)
    if specifications.get("VEHICLES", places) < places - 1:
        raise Malformed("van-dispatch has no limit on vans; remove VEHICLES to solve without one")
    metric = specifications["EDGE_WEIGHT_TYPE"]
    if metric == "EXPLICIT":
        metric = specifications.get("EDGE_WEIGHT_FORMAT", metric)
    if metric not in METRICS:
        raise Malformed(f"{shown(metric)} distances are not read; use {', '.join(METRICS)}")


def _check_size(places: int) -> None:
    if places - 1 > MAX_CUSTOMERS:
        raise Malformed(f"it has over {MAX_CUSTOMERS:,} customers; split it into smaller areas")


def _fields(parsed: Mapping[str, Any], lines: list[str]) -> dict[str, Any]:
    if parsed["depot"].tolist() != [0]:
        raise Malformed("the one depot must be node 1; renumber the nodes, and DEPOT_SECTION")
    metric = parsed["edge_weight_type"]
    if (metric == "EXPLICIT") != ("edge_weight" in parsed):
        raise Malformed("EDGE_WEIGHT_TYPE EXPLICIT and EDGE_WEIGHT_SECTION go together; mend one")
    fields = {
        "capacity": parsed["capacity"],
        "demands": _numbers(parsed["demand"]),
        "coordinates": _numbers(parsed["node_coord"]) if "node_coord" in parsed else None,
    }
    if metric == "EUC_2D":  # vrplib leaves these unrounded
        return fields
    with_weights = parsed if metric == "EXPLICIT" else parse_vrplib("\n".join(lines))
    return {**fields, "distances": _numbers(with_weights["edge_weight"])}


def _numbers(section: object) -> list[Any]:
    return list(np.asarray(section, dtype=object).astype(float).tolist())


def _whole_where_possible(rows: list[list[float]]) -> list[list[float]]:
    return [list(map(whole, row)) for row in rows]


FORMAT = Format(to_instance, objective, parse_cvrplib, parse_sol)
