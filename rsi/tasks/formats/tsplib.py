"""TSPLIB files, as Reinelt's "TSPLIB 95" defines them: .tsp, .atsp and .tour.

vrplib, which reads their cousins for routing, knows neither GEO, ATT nor most matrix layouts.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from rsi.tasks.faults import Malformed, shown
from rsi.tasks.formats.fields import LARGEST

MAX_IN_MATRIX, MAX_CITIES = 2_000, 100_000

SPECIFICATIONS = ("NAME", "TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT")
IGNORED = ("COMMENT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE")
SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION")

_KEYWORD = re.compile(r"([A-Za-z_]+)\s*:?\s*(.*)")
_NUMBER = re.compile(r"[+-]?([0-9]{1,40}(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")

Point = Sequence[float]


def _geographical(a: Point, b: Point) -> int:
    """Kilometres between places given as degrees.minutes. The short pi is part of the standard."""
    lat_a, lon_a, lat_b, lon_b = (
        3.141592 * (int(x) + 5 * (x - int(x)) / 3) / 180 for x in (*a, *b)
    )
    q1, q2, q3 = math.cos(lon_a - lon_b), math.cos(lat_a - lat_b), math.cos(lat_a + lat_b)
    cosine = ((1 + q1) * q2 - (1 - q1) * q3) / 2
    return int(6378.388 * math.acos(max(-1, min(cosine, 1))) + 1)


METRICS: Mapping[str, Callable[[Point, Point], int]] = {
    "EUC_2D": lambda a, b: int(math.dist(a, b) + 0.5),
    "CEIL_2D": lambda a, b: math.ceil(math.dist(a, b)),
    "MAN_2D": lambda a, b: int(abs(a[0] - b[0]) + abs(a[1] - b[1]) + 0.5),
    "MAX_2D": lambda a, b: int(max(abs(a[0] - b[0]), abs(a[1] - b[1])) + 0.5),
    "ATT": lambda a, b: math.ceil(math.sqrt(((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2) / 10)),
    "GEO": _geographical,
}

# The columns that each row lists, of a matrix of some size.
LAYOUTS: Mapping[str, Callable[[int, int], range]] = {
    "FULL_MATRIX": lambda row, size: range(size),
    **dict.fromkeys(["UPPER_ROW", "LOWER_COL"], lambda row, size: range(row + 1, size)),
    **dict.fromkeys(["LOWER_ROW", "UPPER_COL"], lambda row, size: range(row)),
    **dict.fromkeys(["UPPER_DIAG_ROW", "LOWER_DIAG_COL"], lambda row, size: range(row, size)),
    **dict.fromkeys(["LOWER_DIAG_ROW", "UPPER_DIAG_COL"], lambda row, size: range(row + 1)),
}


@dataclass(frozen=True)
class Tsplib:
    specifications: dict[str, str] = field(default_factory=dict)
    sections: dict[str, list[float]] = field(default_factory=dict)

    @property
    def name(self) -> str | None:
        return self.specifications.get("NAME")

    def choice(self, keyword: str, allowed: Sequence[str]) -> str:
        """The first word of the value: a few published files add a remark."""
        word = "".join(self._specified(keyword).upper().split()[:1])
        if word not in allowed:
            raise Malformed(f"its {keyword} is {shown(word)}; use one of {', '.join(allowed)}")
        return word

    def metric(self) -> str:
        metric = self.choice("EDGE_WEIGHT_TYPE", [*METRICS, "EXPLICIT"])
        if (metric == "EXPLICIT") != ("EDGE_WEIGHT_SECTION" in self.sections):
            raise Malformed("EXPLICIT weights and EDGE_WEIGHT_SECTION go together; mend one")
        return metric

    def coordinates(self) -> list[list[float]]:
        size = self.dimension(MAX_CITIES)
        numbers = self.section("NODE_COORD_SECTION")
        if len(numbers) != 3 * size or numbers[::3] != list(range(1, size + 1)):
            raise Malformed(
                f"NODE_COORD_SECTION must have a row 'node x y' for each node, 1 to {size} in order"
            )
        return [numbers[start + 1 : start + 3] for start in range(0, len(numbers), 3)]

    def matrix(self) -> list[list[float]]:
        """With 0 on the diagonal, where files put fillers."""
        size = self.dimension(MAX_IN_MATRIX)
        if (metric := self.metric()) == "EXPLICIT":
            matrix = self._listed(size)
        else:
            points, distance = self.coordinates(), METRICS[metric]
            matrix = [[distance(a, b) for b in points] for a in points]
        for place, row in enumerate(matrix):
            row[place] = 0
        return matrix

    def section(self, title: str) -> list[float]:
        if title not in self.sections:
            raise Malformed(f"it has no {title}; give a whole TSPLIB file that has one, or JSON")
        return self.sections[title]

    def _listed(self, size: int) -> list[list[float]]:
        layout = self.choice("EDGE_WEIGHT_FORMAT", list(LAYOUTS))
        numbers = self.section("EDGE_WEIGHT_SECTION")
        listed = [LAYOUTS[layout](row, size) for row in range(size)]
        if len(numbers) != (needed := sum(map(len, listed))):
            raise Malformed(
                f"EDGE_WEIGHT_SECTION has {len(numbers)} numbers, but a {layout} of {size} nodes "
                f"has {needed}; correct it or DIMENSION"
            )
        matrix, weights = [[0.0] * size for _ in listed], iter(numbers)
        for row, columns in enumerate(listed):
            for column in columns:
                matrix[row][column] = next(weights)
                if layout != "FULL_MATRIX":
                    matrix[column][row] = matrix[row][column]
        return matrix

    def dimension(self, most: int) -> int:
        value = self._specified("DIMENSION")
        if not re.fullmatch("[0-9]{1,18}", value) or not int(value):
            raise Malformed(f"DIMENSION is {shown(value)}; give the number of nodes")
        if int(value) > most:
            raise Malformed(f"it has over {most:,} nodes, the limit for its distances; split it")
        return int(value)

    def _specified(self, keyword: str) -> str:
        if keyword not in self.specifications:
            raise Malformed(f"it has no {keyword}; give a whole TSPLIB file, or JSON")
        return self.specifications[keyword]


def parse_instance(text: str) -> Tsplib:
    file = _parse(text)
    # Some published files have no EOF, so only an unfinished last line gives a cut away.
    if not (text.rstrip().upper().endswith("EOF") or text.rstrip(" \t").endswith("\n")):
        raise Malformed("it seems cut short; give the whole file, which ends with EOF")
    return file


def parse_tour(text: str) -> JsonValue:
    """The order, counted from 0. A length stated in a comment is not believed."""
    nodes = _parse(text).section("TOUR_SECTION")
    end = nodes.index(-1) if -1 in nodes else len(nodes)
    if set(nodes[end:]) - {-1}:
        raise Malformed("it goes on after the -1 that ends a tour; keep one tour in a file")
    for node in nodes[:end]:
        if node < 1 or not node.is_integer():
            raise Malformed(f"{node:g} is not a node; a .tour file numbers them 1, 2, 3, ...")
    return [int(node) - 1 for node in nodes[:end]]


def _parse(text: str) -> Tsplib:
    file, section, ended = Tsplib(), None, False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if ended:
            raise Malformed(f"line {number} comes after EOF; keep one instance in a file")
        if match := _KEYWORD.fullmatch(line):
            keyword, line = match[1].upper(), match[2]
            if ended := keyword == "EOF":
                continue
            section = _open(file, number, keyword, line)
            if section is None:
                continue
        if section is None:
            raise Malformed(
                f"line {number} has {shown(line)} outside any section; give a TSPLIB file, or JSON"
            )
        section += (_number(number, word) for word in line.split())
    return file


def _open(file: Tsplib, number: int, keyword: str, value: str) -> list[float] | None:
    """Records the keyword, and returns the list for its numbers if it starts a section."""
    if keyword in file.specifications or keyword in file.sections:
        raise Malformed(f"line {number} repeats {keyword}; keep one")
    if keyword in SECTIONS:
        if "DIMENSION" in file.specifications:  # refuse a huge file before reading its numbers
            file.dimension(MAX_IN_MATRIX if keyword == "EDGE_WEIGHT_SECTION" else MAX_CITIES)
        return file.sections.setdefault(keyword, [])
    if keyword in SPECIFICATIONS:
        file.specifications[keyword] = value
    elif keyword not in IGNORED:
        raise Malformed(
            f"line {number} has {shown(keyword)}, which is no part of a plain TSPLIB tour problem; "
            "remove it, or give JSON"
        )
    return None


def _number(line: int, word: str) -> float:
    if not _NUMBER.fullmatch(word) or abs(float(word)) > LARGEST:
        raise Malformed(f"line {line} has {shown(word)}; give a number like 36.6, up to 1e15")
    return float(word)
