"""set-cover instances from OR-Library and JSON files."""

from typing import Any

from rsi.tasks.builtin.set_cover import objective
from rsi.tasks.faults import Malformed
from rsi.tasks.formats.fields import Amount, Count, Fields, Many, Positive, Some
from rsi.tasks.formats.format import Format
from rsi.tasks.formats.words import AMOUNTS, COUNTS, Words


class _SetCover(Fields):
    elements: Count
    sets: Some[Many[Amount]]
    costs: Some[Positive]

    def check(self) -> None:
        if len(self.costs) != len(self.sets):
            raise Malformed(f"there are {len(self.sets)} sets; give as many costs")
        for place, members in enumerate(self.sets):
            if max(members, default=0) >= self.elements or len(set(members)) < len(members):
                raise Malformed(
                    f"sets.{place} holds a repeated or unknown element; "
                    f"give different numbers, 0 to {self.elements - 1}"
                )
        if missing := set(range(self.elements)).difference(*self.sets):
            raise Malformed(f"element {min(missing)} is in no set; add it to one")


def parse_orlib(text: str) -> list[dict[str, Any]]:
    """The numbers of rows and columns, the columns' costs, then each row's count and columns."""
    words = Words(text, "an OR-Library scp file")
    rows = words.integer("the number of rows", COUNTS)
    columns = range(1, words.integer("the number of columns", COUNTS) + 1)
    costs = [words.integer(f"the cost of column {column}", AMOUNTS[1:]) for column in columns]
    sets: list[list[int]] = [[] for _ in columns]
    for row in range(rows):
        wanted = f"a column of row {row + 1}"
        for _ in range(words.integer(f"the number of columns in row {row + 1}", columns)):
            sets[words.integer(wanted, columns) - 1].append(row)
    words.end(f"{rows} rows")
    return [{"elements": rows, "sets": sets, "costs": costs}]


FORMAT = Format(_SetCover.to_instance, objective, parse_orlib)
