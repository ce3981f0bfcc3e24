"""A data set's examples, and their split into practice, hidden and sealed parts.

An example's part follows from a hash of its input alone. So adding, removing or reordering rows
moves no other example, and rows with the same input are one example.
"""

import hashlib
import json
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from rsi.tasks.adapters.table import Row, column_name, read_rows
from rsi.tasks.faults import Malformed, shown
from rsi.tasks.task import PARTS, Part

SHARES = (0.4, 0.4, 0.2)
FEWEST = 4
"""In each part."""

_USUAL_EXPECTED = (
    *("expected", "expected_output", "expected output", "answer", "output"),
    *("label", "target", "ideal", "completion"),
)
_USUAL_INPUTS = ("input", "question", "prompt", "text", "problem", "query")
_NEVER_INPUTS = ("id", "index", "idx", "#")
_BATCH = 1000


class Example(NamedTuple):
    cells: tuple[JsonValue, ...]  # the inputs, in the order of their columns
    expected: JsonValue
    number: int


@dataclass(frozen=True)
class Examples:
    inputs: tuple[str, ...]
    expected: str
    unit: str
    delimiter: str | None
    all: Sequence[Example]
    """In the order of their hashes, which no edit of the file changes."""
    parts: dict[Part, range]
    conflicts: list[tuple[int, int]]
    """Pairs of rows with the same input and different answers."""

    def instance(self, seed: int) -> dict[str, JsonValue]:
        return dict(zip(self.inputs, self.all[seed].cells, strict=True))

    def reference(self, seed: int) -> JsonValue:
        return self.all[seed].expected

    def digest(self) -> str:
        """Of `[inputs, [[cells, expected], ...]]` as JSON, which is never in memory whole."""
        content = hashlib.sha256(f"[{json.dumps(self.inputs)}, [".encode())
        for start in range(0, len(self.all), _BATCH):
            some = json.dumps([example[:2] for example in self.all[start : start + _BATCH]])
            content.update(f"{', ' * bool(start)}{some[1:-1]}".encode())
        content.update(b"]]")
        return content.hexdigest()


def as_text(value: JsonValue) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def folded(value: JsonValue) -> str:
    """Without the differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", as_text(value)).casefold().split())


def read_examples(
    path: Path, inputs: Sequence[str] | None, expected: str | None, hints: Sequence[str] = ()
) -> Examples:
    """Columns that are not named are guessed: the inputs first from `hints`."""
    signs = [expected] if expected else [*_USUAL_EXPECTED, *_USUAL_INPUTS, *hints]
    table = read_rows(path, list(map(column_name, signs)))
    expected = _expected_column(table.columns, expected, inputs or hints)
    inputs = _input_columns(table.columns, inputs, expected, hints)
    firsts: dict[bytes, Example] = {}
    groups: dict[bytes, list[Example]] = {}  # of inputs that come more than once
    for row in table.rows:
        example = _example(row, inputs, expected, table.unit)
        text = "\0".join(map(folded, example.cells))
        key = hashlib.sha256(text.encode(errors="replace")).digest()
        if (first := firsts.setdefault(key, example)) is not example:
            groups.setdefault(key, [first]).append(example)
    keys = sorted(firsts)
    conflicts = sorted(pair for group in groups.values() if (pair := _conflict(group)))
    chosen = [_commonest(groups[key]) if key in groups else firsts[key] for key in keys]
    return Examples(inputs, expected, table.unit, table.delimiter, chosen, _split(keys), conflicts)


def read_cases(path: Path, examples: Examples) -> Iterator[tuple[int, JsonValue, JsonValue]]:
    """Each row of another file with the same inputs: its number, instance and any right answer."""
    table = read_rows(path, examples.inputs)
    for name in examples.inputs:
        _present(table.columns, name)
    for row in table.rows:
        example = _example(row, examples.inputs, examples.expected, table.unit, needs_answer=False)
        instance = dict(zip(examples.inputs, example.cells, strict=True))
        yield example.number, instance, None if example.expected == "" else example.expected


def _expected_column(columns: list[str], named: str | None, inputs: Sequence[str]) -> str:
    if named:
        return _present(columns, named)
    taken = {*map(column_name, inputs or _USUAL_INPUTS), *_NEVER_INPUTS}
    others = [name for name in columns if name not in taken]
    usual = [name for name in columns if name in _USUAL_EXPECTED]
    if len(usual := usual or (others if len(columns) > 1 else [])) != 1:
        raise Malformed(
            f"cannot tell which of its columns {shown(columns)} holds the right answer; "
            "give it a header, and name that column with --expected, or [tasks] expected"
        )
    return usual[0]


def _input_columns(
    columns: list[str], named: Sequence[str] | None, expected: str, hints: Sequence[str]
) -> tuple[str, ...]:
    """Never every other column: one of them may give the answer away."""
    others = [name for name in columns if name != expected and name not in _NEVER_INPUTS]
    hinted = [name for name in others if name in map(column_name, hints)]
    usual = [name for name in others if name in _USUAL_INPUTS]
    if not (named or hinted or len(usual or others) == 1):
        raise Malformed(
            f"cannot tell which of its columns {shown(columns)} the solver should receive; "
            "name each with --input, or in [tasks] inputs"
        )
    inputs = {_present(columns, name) for name in named or hinted or usual or others}
    if expected in inputs:
        raise Malformed(f"{expected!r} holds the right answer; take it out of the inputs")
    return tuple(sorted(inputs))


def _present(columns: list[str], name: str) -> str:
    if column_name(name) not in columns:
        raise Malformed(f"it has no column {name!r}; choose from {shown(columns)}")
    return column_name(name)


def _example(
    row: Row, inputs: Sequence[str], expected: str, unit: str, *, needs_answer: bool = True
) -> Example:
    number, cells = row
    example = Example(tuple([cells.get(name, "") for name in inputs]), cells.get(expected), number)
    if needs_answer and example.expected in (None, ""):
        raise Malformed(f"{unit} {number} has no {expected!r}; fill it in, or remove the row")
    if all(cell in (None, "") for cell in example.cells):
        raise Malformed(f"{unit} {number} has no {inputs[0]!r}; fill it in, or remove the row")
    if not all(type(cell) is str for cell in (*example.cells, example.expected)):
        try:
            json.dumps(example, allow_nan=False)
        except ValueError:
            raise Malformed(f"{unit} {number} holds NaN or an infinity; remove it") from None
    return example


def _conflict(group: list[Example]) -> tuple[int, int] | None:
    first = group[0]
    for other in group[1:]:
        if folded(other.expected) != folded(first.expected):
            return first.number, other.number
    return None


def _commonest(group: list[Example]) -> Example:
    """A row with the answer that most give, whatever their order."""
    votes = Counter(folded(example.expected) for example in group)
    return min(group, key=lambda each: (-votes[folded(each.expected)], json.dumps(each[:2])))


def _split(keys: Sequence[bytes]) -> dict[Part, range]:
    limits = [int(sum(SHARES[:count]) * 2**32).to_bytes(4) for count in (1, 2)]
    edges = [0, *(bisect_left(keys, limit) for limit in limits), len(keys)]
    parts = {part: range(*edges[place : place + 2]) for place, part in enumerate(PARTS)}
    if min(map(len, parts.values())) < FEWEST:
        sizes = ", ".join(f"{len(seeds)} {part}" for part, seeds in parts.items())
        raise Malformed(
            f"its different inputs split into {sizes}, and each part needs {FEWEST}; add rows"
        )
    return parts
