"""The parts of a solver that are small enough for a small model to rewrite."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rsi.propose.regions import is_editable, regions_of
from rsi.propose.syntax import try_parse
from rsi.propose.text import Text, is_binary
from rsi.trees.tree import Tree


@dataclass(frozen=True)
class Piece:
    """Lines `start` up to `stop` of a file, counted from 0."""

    kind: Literal["region", "function", "file"]
    path: str
    name: str
    start: int
    stop: int

    def lines(self, tree: Tree) -> tuple[str, ...]:
        return Text.of(tree[self.path]).lines[self.start : self.stop]

    def size(self, tree: Tree) -> int:
        return sum(len(line) + 1 for line in self.lines(tree))

    def holds(self, other: "Piece") -> bool:
        return self.path == other.path and self.start <= other.start <= other.stop <= self.stop

    def filled(self, tree: Tree, lines: Sequence[str]) -> Tree:
        text = Text.of(tree[self.path]).splice(self.start, self.stop, lines)
        return tree.changed({self.path: text.file()})


def marked_pieces(tree: Tree, editable: Sequence[str]) -> list[Piece]:
    return [Piece("region", r.path, r.name, r.start, r.stop) for r in regions_of(tree, editable)]


def unmarked_pieces(tree: Tree, editable: Sequence[str]) -> Iterator[Piece]:
    """Each function and method, and the whole of each file that has none."""
    for path, file in tree.items():
        if not is_editable(path, editable) or is_binary(file) or not file.data.strip():
            continue
        module = try_parse(file.data) if path.endswith(".py") else None
        functions = list(_functions(module.body)) if module else []
        for node in functions:
            yield Piece("function", path, node.name, node.lineno - 1, node.end_lineno or 0)
        if not functions:
            yield Piece("file", path, path, 0, len(Text.of(file).lines))


def _functions(body: Sequence[ast.stmt]) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node.body)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node
