"""A reader for the text formats that are mostly integers between spaces."""

import re
from collections.abc import Iterator
from typing import NoReturn

from rsi.tasks.faults import Malformed, shown
from rsi.tasks.formats.fields import LARGEST, MAX_COUNT

AMOUNTS, COUNTS = range(LARGEST + 1), range(1, MAX_COUNT + 1)

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


class Words:
    """A file's words in turn. Each refusal names the line, and what should be there."""

    def __init__(self, text: str, kind: str, comment: str = "#") -> None:
        self._kind = kind
        self._lines = self._numbered(text, comment)
        self._number = 0
        self._rest: list[str] = []  # of the current line, last word first

    def more(self) -> bool:
        if not self._rest:
            self._number, self._rest = next(self._lines, (self._number, []))
        return bool(self._rest)

    def word(self, wanted: str) -> str:
        if not self.more():
            raise Malformed(f"it ends before {wanted}; give the whole of {self._kind}, or JSON")
        return self._rest.pop()

    def keyword(self, wanted: str, *allowed: str) -> None:
        if (word := self.word(wanted)).lower() not in allowed:
            self._refuse(word, wanted)

    def integer(self, wanted: str, allowed: range) -> int:
        word = self.word(wanted)
        if not _INTEGER.fullmatch(word) or int(word) not in allowed:
            self._refuse(word, f"{wanted}, an integer from {allowed[0]:,} to {allowed[-1]:,},")
        return int(word)

    def end_line(self, after: str) -> None:
        if self._rest:
            self._refuse(self._rest[-1], f"the end of the line, after {after},")

    def end(self, after: str) -> None:
        if self.more():
            self._refuse(self._rest[-1], f"the end, after {after},")

    def _refuse(self, word: str, wanted: str) -> NoReturn:
        raise Malformed(
            f"line {self._number} has {shown(word)} where {wanted} should be; "
            f"give {self._kind}, or JSON"
        )

    @staticmethod
    def _numbered(text: str, comment: str) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(text.split("\n"), 1):
            if (words := line.split()) and not words[0].startswith(comment):
                yield number, words[::-1]
