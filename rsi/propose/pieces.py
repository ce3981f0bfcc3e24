"""The parts of a solver that are small enough for a small model to rewrite."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal
from weakref import WeakKeyDictionary

from rsi.propose.regions import editable_text_paths, regions_of
from rsi.propose.syntax import try_parse
from rsi.propose.text import Text
from rsi.trees.tree import File, Tree


@dataclass(frozen=True)
class Piece:
    """Lines `start` up to `stop` of a file, counted from 0."""

    kind: Literal["region", "function", "file"]
    path: str
    name: str
    start: int
    stop: int
    size: int  # in characters

    def lines(self, tree: Tree) -> tuple[str, ...]:
        return Text.of(tree[self.path]).lines[self.start : self.stop]

    def holds(self, other: "Piece") -> bool:
        return self.path == other.path and self.start <= other.start <= other.stop <= self.stop

    def filled(self, tree: Tree, lines: Sequence[str]) -> Tree:
        text = Text.of(tree[self.path]).splice(self.start, self.stop, lines)
        return tree.changed({self.path: text.file()})


_PARSED: WeakKeyDictionary[File, dict[str, list[Piece]]] = WeakKeyDictionary()
"""Each file's pieces by its path, for as long as a solver holds that file."""


def marked_pieces(tree: Tree, editable: Sequence[str]) -> list[Piece]:
    return [
        Piece(
            "region", path, each.name, each.start, each.stop, _size(lines[each.start : each.stop])
        )
        for path, regions in groupby(regions_of(tree, editable), lambda region: region.path)
        for lines in [Text.of(tree[path]).lines]
        for each in regions
    ]


def unmarked_pieces(tree: Tree, editable: Sequence[str]) -> Iterator[Piece]:
    """Each function and method, and the whole of each file that has none."""
    for path in editable_text_paths(tree, editable):
        if (file := tree[path]).data.strip():
            if path not in (parsed := _PARSED.setdefault(file, {})):
                parsed[path] = _pieces_in(path, file)
            yield from parsed[path]


def _pieces_in(path: str, file: File) -> list[Piece]:
    lines = Text.of(file).lines
    module = try_parse(file.data) if path.endswith(".py") else None
    return [
        Piece("function", path, node.name, start, stop, _size(lines[start:stop]))
        for node in _functions(module.body if module else ())
        for start, stop in [(node.lineno - 1, node.end_lineno or 0)]
    ] or [Piece("file", path, path, 0, len(lines), _size(lines))]


def _size(lines: Sequence[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def _functions(body: Sequence[ast.stmt]) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node.body)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node
