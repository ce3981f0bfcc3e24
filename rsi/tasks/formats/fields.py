"""The kinds of field that built-in instances are made of, and the checks that tie them together."""

from collections.abc import Iterable, Sequence, Sized
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field

from rsi.tasks.faults import Malformed
from rsi.tasks.json_values import Form, filled

LARGEST = 10**15
MAX_COUNT = 1_000_000

T = TypeVar("T")


def whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


Integer = Annotated[int, Field(ge=-LARGEST, le=LARGEST), BeforeValidator(whole)]
Amount = Annotated[int, Field(ge=0, le=LARGEST), BeforeValidator(whole)]
Positive = Annotated[int, Field(gt=0, le=LARGEST), BeforeValidator(whole)]
Count = Annotated[int, Field(gt=0, le=MAX_COUNT), BeforeValidator(whole)]

Many = Annotated[list[T], Field(fail_fast=True)]
Some = Annotated[list[T], Field(min_length=1, fail_fast=True)]
Pair = Annotated[list[T], Field(min_length=2, max_length=2, fail_fast=True)]
Triple = Annotated[list[T], Field(min_length=3, max_length=3, fail_fast=True)]

Point = Pair[Annotated[float, Field(ge=-LARGEST, le=LARGEST)]]
Matrix = Some[Some[Amount]]


class Fields(Form):
    """The fields of a task's instance, and no others but a name."""

    def check(self) -> None:
        """Raises Malformed where the fields disagree with each other, or with the statement."""

    @classmethod
    def to_instance(cls, fields: object) -> dict[str, Any]:
        given = filled(cls, fields)
        given.check()
        return {field: value for field, value in given if field != "name"}


def check_shape(field: str, matrix: Sequence[Sized], rows: int, columns: int) -> None:
    if len(matrix) != rows or any(len(row) != columns for row in matrix):
        raise Malformed(f"{field} has the wrong shape; give {rows} row(s) of {columns} number(s)")


def check_square(field: str, matrix: Sequence[Sequence[int]]) -> None:
    check_shape(field, matrix, len(matrix), len(matrix))
    for place, row in enumerate(matrix):
        if row[place]:
            raise Malformed(f"{field}.{place}.{place} is {row[place]}; put 0 on the diagonal")


def check_symmetric(field: str, matrix: Sequence[Sequence[int]]) -> None:
    check_square(field, matrix)
    for a, row in enumerate(matrix):
        for b in range(a):
            if row[b] != matrix[b][a]:
                raise Malformed(f"{field}.{a}.{b} differs from {field}.{b}.{a}; make them equal")


def check_edges(field: str, edges: Iterable[Sequence[int]], count: int) -> None:
    for place, (a, b, *_) in enumerate(edges):
        if a == b or min(a, b) < 0 or max(a, b) >= count:
            raise Malformed(
                f"{field}.{place} joins {a} and {b}; give two different numbers, 0 to {count - 1}"
            )
