"""changeover instances from TSPLIB and JSON files, and answers from .tour files."""

from typing import Any

from rsi.tasks.builtin.changeover import objective
from rsi.tasks.formats.fields import Fields, Matrix, check_square
from rsi.tasks.formats.format import Format
from rsi.tasks.formats.tsplib import parse_instance, parse_tour


class _Changeover(Fields):
    costs: Matrix

    def check(self) -> None:
        check_square("costs", self.costs)


def parse_atsp(text: str) -> list[dict[str, Any]]:
    file = parse_instance(text)
    file.choice("TYPE", ["ATSP", "TSP"])
    return [{"name": file.name, "costs": file.matrix()}]


FORMAT = Format(_Changeover.to_instance, objective, parse_atsp, parse_tour)
