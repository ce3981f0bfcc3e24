"""A file as lines that can be replaced without disturbing the bytes around them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rsi.trees.tree import File

BOM = "\ufeff"


@dataclass(frozen=True)
class Text:
    lines: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()  # each line's own ending, since some files mix them
    bom: str = ""
    closed: bool = True  # whether the last line has an ending
    executable: bool = False

    @classmethod
    def of(cls, file: File) -> "Text":
        content = file.data.decode(errors="surrogateescape")
        bom = BOM if content.startswith(BOM) else ""
        *parts, rest = re.split(r"(\r\n|\n|\r)", content.removeprefix(bom))
        lines, ends = parts[::2], parts[1::2]
        if rest:
            lines, ends = [*lines, rest], [*ends, ends[-1] if ends else "\n"]
        return cls(tuple(lines), tuple(ends), bom, not rest, file.executable)

    def splice(self, start: int, stop: int, lines: Sequence[str]) -> "Text":
        end = self.ends[min(start, len(self.ends) - 1)] if self.ends else "\n"
        return replace(
            self,
            lines=(*self.lines[:start], *lines, *self.lines[stop:]),
            ends=(*self.ends[:start], *[end] * len(lines), *self.ends[stop:]),
        )

    def file(self) -> File:
        parts = [part for pair in zip(self.lines, self.ends, strict=True) for part in pair]
        content = self.bom + "".join(parts if self.closed else parts[:-1])
        return File(content.encode(errors="surrogateescape"), self.executable)


def is_binary(file: File) -> bool:
    return b"\0" in file.data


def readable(lines: Sequence[str]) -> str:
    return "\n".join(lines).encode(errors="replace").decode()


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
