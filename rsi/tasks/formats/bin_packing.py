"""bin-packing instances from OR-Library and JSON files."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated, Any

from pydantic import Field

from rsi.tasks.builtin.bin_packing import Instance, objective
from rsi.tasks.faults import Malformed, shown
from rsi.tasks.formats.format import Format
from rsi.tasks.json_values import Form, filled

MAX_ITEMS = 100_000

_COUNT = re.compile(r"0*[1-9][0-9]{0,8}")
_SIZE = re.compile(r"(?=\.?[0-9])[0-9]*\.?[0-9]*")
_EXACT_DIGITS = 15  # so many survive a float, and come back from it as they were written

Size = Annotated[float, Field(gt=0, lt=10**_EXACT_DIGITS)]
Lines = Iterator[tuple[int, list[str]]]


class _Packing(Form):
    capacity: Size
    items: list[Size] = Field(min_length=1, fail_fast=True)
    num_items: int | None = None


def to_instance(fields: object) -> Instance:
    """A checked instance. Decimal sizes are scaled to integers, so that exact fits stay exact."""
    given = filled(_Packing, fields)
    _check_size(len(given.items))
    if given.num_items not in (None, len(given.items)):
        raise Malformed(f"it lists {len(given.items)} items; correct num_items or the list")
    if (largest := max(given.items)) > given.capacity:
        raise Malformed(f"an item of {largest:g} fits in no bin; correct it or the capacity")
    exact = {size: Fraction(repr(size)) for size in {given.capacity, *given.items}}
    scale = math.lcm(*(size.denominator for size in exact.values()))
    whole = {size: int(fraction * scale) for size, fraction in exact.items()}
    return {"capacity": whole[given.capacity], "items": [whole[size] for size in given.items]}


def parse_orlib(text: str) -> list[dict[str, Any]]:
    """The number of instances; then for each a name, 'capacity items best-known', and sizes."""
    numbered = enumerate(text.splitlines(), 1)
    lines = ((number, words) for number, line in numbered if (words := line.split()))
    number, words = _next_line(lines, "the number of instances")
    if not _COUNT.fullmatch(" ".join(words)):
        raise _unexpected(number, words, "the number of instances")
    instances = [_instance(lines) for _ in range(int(words[0]))]
    if extra := next(lines, None):
        raise _unexpected(*extra, f"the end, after {len(instances)} instances,")
    return instances


def _instance(lines: Lines) -> dict[str, Any]:
    name = " ".join(_next_line(lines, "the next instance")[1])
    number, header = _next_line(lines, f"the header of {shown(name)}")
    if len(header) not in (2, 3) or not _COUNT.fullmatch(header[1]):
        raise _unexpected(number, header, "'capacity items best-known'")
    [capacity], count = _sizes(number, header[:1]), int(header[1])
    _check_size(count)
    items: list[float] = []
    wanted = f"the rest of the {count} sizes of {shown(name)}"
    while len(items) < count:
        number, words = _next_line(lines, wanted)
        items += _sizes(number, words)
    if len(items) > count:
        raise Malformed(f"line {number} goes past {count} sizes; correct it or the header")
    return {"name": name, "capacity": capacity, "items": items}


def _sizes(number: int, words: list[str]) -> list[float]:
    for word in words:
        digits = word.replace(".", "").strip("0")
        if len(word) > 100 or len(digits) > _EXACT_DIGITS or not _SIZE.fullmatch(word):
            raise _unexpected(number, [word], f"a size of up to {_EXACT_DIGITS} digits, like 36.6,")
    return [float(word) for word in words]


def _check_size(items: int) -> None:
    if items > MAX_ITEMS:
        raise Malformed(f"an instance has over {MAX_ITEMS:,} items; split it")


def _next_line(lines: Lines, wanted: str) -> tuple[int, list[str]]:
    if line := next(lines, None):
        return line
    raise Malformed(f"it ends before {wanted}; give the whole file")


def _unexpected(number: int, words: list[str], wanted: str) -> Malformed:
    return Malformed(
        f"line {number} has {shown(' '.join(words))} where {wanted} should be; "
        "give an OR-Library bin-packing file, or JSON"
    )


FORMAT = Format(to_instance, objective, parse_orlib)
