"""Finds the data files that a user's code reads, so that an edit to one is noticed."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from rsi.trees.tree import LITTER

LARGEST_HASHED = 64 * 2**20
"""A larger file is known by its size and time."""

_NOT_DATA = {"solver", "results", "flags", "RULES.md", "rsi.toml", *LITTER}
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/run/")

_watchers: list[dict[str, bool]] = []


@contextmanager
def watching() -> Iterator[dict[str, bool]]:
    """The paths that are opened meanwhile, and whether each was written to."""
    _listen()
    opened: dict[str, bool] = {}
    _watchers.append(opened)
    try:
        yield opened
    finally:
        _watchers.pop()


def data_files(sources: Sequence[Path], opened: dict[str, bool]) -> list[Path]:
    """Those that the code read as it loaded, and those beside it that it names in a string."""
    folder = sources[0].parent
    named = {
        file
        for source in sources
        for pattern in path_patterns(source)
        for file in matching(source.parent, pattern)
    }
    opened = opened.copy()  # another thread may still be adding to it
    read = {Path(path) for path in opened if _is_users(path) and Path(path).is_file()}
    written = {Path(path) for path, wrote in opened.items() if wrote}
    return sorted(file for file in (named | read) - written if _is_data(file, folder))


def matching(folder: Path, pattern: str) -> Iterator[Path]:
    """The files that match, and all those in the folders that do."""
    path = folder / pattern
    start = folder if path.is_relative_to(folder) else Path(path.anchor)
    for found in start.glob(str(path.relative_to(start))):
        yield from filter(Path.is_file, found.rglob("*") if found.is_dir() else [found])


def digest(file: Path) -> str:
    status = file.stat()
    if status.st_size > LARGEST_HASHED:
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(file.read_bytes()).hexdigest()


@cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is one, which is idle unless someone watches."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int):
            return
        for opened in _watchers[-1:]:  # a copy, since another thread may be ending its watch
            path = os.path.realpath(os.fsdecode(arguments[0]))
            wrote = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            opened[path] = wrote or opened.get(path, False)

    sys.addaudithook(note)


def path_patterns(source: Path) -> Iterator[str]:
    """Strings that could be relative paths, with `*` for each field of an f-string."""
    for text in set(_strings([ast.parse(source.read_bytes())])):
        first = text.removeprefix("./").partition("/")[0]
        plain = text.isprintable() and len(text.encode()) < 255 and "**" not in text
        # A bare "*" or "." is seldom a path, and would take in the whole workspace.
        if plain and any(map(str.isalnum, first)) and first not in _NOT_DATA and ".." not in text:
            yield text


def _strings(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            parts = (str(p.value) if isinstance(p, ast.Constant) else "*" for p in node.values)
            yield "".join(parts).replace("**", "*")
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        else:
            yield from _strings(ast.iter_child_nodes(node))


def _is_users(path: str) -> bool:
    pythons = (f"{sys.prefix}/lib", f"{sys.base_prefix}/lib", f"{Path(__file__).parents[1]}/")
    library = any(part in path for part in ("/site-packages/", "/.cache/", "/.config/"))
    return not (library or path.startswith(_SYSTEM + pythons))


def _is_data(file: Path, folder: Path) -> bool:
    with suppress(ValueError):
        parts = file.relative_to(folder).parts
        if parts[0] in _NOT_DATA or any(part.startswith(".") for part in parts):
            return False
    return file.suffix not in (".py", ".pyc") and os.access(file, os.R_OK)
