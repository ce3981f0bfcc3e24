"""Reads the rows of a CSV or JSON Lines file. Column names are matched in any case."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice, product, repeat
from pathlib import Path

from pydantic import JsonValue

from rsi.tasks.faults import Malformed, shown
from rsi.tasks.json_values import each_json_value, read_text

MOST_MB = 200
MOST_LINES = 2_000_000
_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_LINE = re.compile(r".*\n|.+")

Row = tuple[int, dict[str, JsonValue]]
"""A row's number, and its cells by column."""


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: Iterator[Row]
    unit: str  # what a row's number counts
    delimiter: str | None = None


def column_name(text: str) -> str:
    return " ".join(text.split()).lower()


def read_rows(path: Path, signs: Collection[str]) -> Rows:
    """`signs` are columns by which a header is known, below any title."""
    text = read_text(path, MOST_MB)
    if text.count("\n") > MOST_LINES:
        raise Malformed(f"it has over {MOST_LINES:,} lines; use a sample of it")
    by_name = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    is_json = by_name or (path.suffix.lower() != ".csv" and text.lstrip().startswith(("{", "[")))
    return _json_rows(text) if is_json else _csv_rows(text, signs)


def _json_rows(text: str) -> Rows:
    values = each_json_value(text)
    first = list(islice(values, 2))
    records = first[0] if len(first) == 1 and isinstance(first[0], list) else chain(first, values)
    names: dict[str, str] = {}
    rows: deque[Row] = deque()
    for number, value in enumerate(records, 1):
        if not isinstance(value, dict):
            raise Malformed(f"record {number} is {shown(value)}; make each record an object")
        names |= {key: column_name(key) for key in value if key not in names}
        rows.append((number, {names[key]: cell for key, cell in value.items()}))
        if len(rows[-1][1]) < len(value):
            raise Malformed(f"record {number} has two keys that differ only in case; rename one")
    drained = (rows.popleft() for _ in range(len(rows)))
    return Rows(list(dict.fromkeys(names.values())), drained, "record")


def _csv_rows(text: str, signs: Collection[str]) -> Rows:
    csv.field_size_limit(MOST_MB << 20)
    top = list(islice(chain(_lines(text), repeat("")), _TITLE_LINES))

    def likeness(place: tuple[int, str]) -> tuple[bool, bool, int, int]:
        number, delimiter = place
        above, names = (
            set(_header(line, delimiter)) - {""} for line in ["", *top][number - 1 :][:2]
        )
        # Below a line that is as wide, it is a row, though one of its cells may read like a name.
        is_row = len(names) == len(above) > 1
        return not (is_row or names.isdisjoint(signs)), len(names) > 1, -number, len(names)

    number, delimiter = max(product(range(1, _TITLE_LINES + 1), _DELIMITERS), key=likeness)
    names = _header(top[number - 1], delimiter)
    columns = [name for name in names if name]
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise Malformed(f"line {number} names the column {shown(twice[0])} twice; rename one")
    lines = islice(_lines(text), number, None)
    return Rows(columns, _records(lines, delimiter, names, number), "line", delimiter)


def _lines(text: str) -> Iterator[str]:
    """One at a time: a StringIO would hold the text again, at four bytes a character."""
    return (line[0] for line in _LINE.finditer(text))


def _header(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return list(map(column_name, cells))


def _records(lines: Iterator[str], delimiter: str, names: list[str], above: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    width, number = max(place for place, name in enumerate(names, 1) if name), above + 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells[width:]):
                raise Malformed(
                    f"line {number} has more cells than the header; "
                    f"put quotes around a cell that holds {delimiter!r}"
                )
            # Files that were joined repeat their header.
            if any(cells) and [cell.lower() for cell in cells[:width]] != names[:width]:
                yield number, dict(zip(names, cells, strict=False))
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise Malformed(
            f'line {number} is not CSV ({error}); close each quote, and double a " within quotes'
        ) from None
