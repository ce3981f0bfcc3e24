"""tour instances from TSPLIB and JSON files, and answers from .tour files."""

from typing import Any

from rsi.tasks.builtin.tour import objective
from rsi.tasks.faults import Malformed
from rsi.tasks.formats.fields import Fields, Matrix, Point, Some, check_symmetric
from rsi.tasks.formats.format import Format
from rsi.tasks.formats.tsplib import parse_instance, parse_tour


class _Tour(Fields):
    coordinates: Some[Point] | None = None
    distances: Matrix | None = None

    def check(self) -> None:
        if (self.coordinates is None) == (self.distances is None):
            raise Malformed("a tour needs either coordinates or distances; give exactly one")
        if self.distances:
            check_symmetric("distances", self.distances)


def parse_tsp(text: str) -> list[dict[str, Any]]:
    file = parse_instance(text)
    if file.choice("TYPE", ["TSP", "ATSP"]) == "ATSP":
        raise Malformed("its TYPE is ATSP, but tour is symmetric; use the changeover task")
    if file.metric() == "EUC_2D":
        return [{"name": file.name, "coordinates": file.coordinates()}]
    return [{"name": file.name, "distances": file.matrix()}]


FORMAT = Format(_Tour.to_instance, objective, parse_tsp, parse_tour)
