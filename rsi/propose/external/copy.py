"""The copy of the solver that a program edits, and reading it back without the litter."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from rsi.trees.tree import LITTER, File, Tree

LEAVINGS = re.compile(
    r"\.aider.*|\.(claude|codex|cache|rsi-agent)|node_modules|nohup\.out"
    r"|.*(~|\.(bak|orig|rej|pyc|swp))"
)
"""What agents and editors leave behind. It is dropped, unless the solver had it already."""


@contextmanager
def copy_of(tree: Tree) -> Iterator[Path]:
    """The program may read what is put beside the copy, but not write there."""
    with TemporaryDirectory(prefix="rsi-proposal-", ignore_cleanup_errors=True) as name:
        folder = Path(name, "solver")
        folder.mkdir()
        tree.write(folder)
        yield folder


def read_back(folder: Path, base: Tree) -> Tree:
    known = _paths(base)
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if not _is_litter(PurePosixPath(path.relative_to(folder)), known):
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    return Tree.read(folder)


def as_sent(files: Mapping[str, File], base: Tree) -> Tree:
    """The tree that `read_back` would make of these files."""
    known = _paths(base)

    def is_kept(path: PurePosixPath) -> bool:
        return not any(_is_litter(each, known) for each in (path, *path.parents))

    return Tree({path: file for path, file in files.items() if is_kept(PurePosixPath(path))})


def _paths(tree: Tree) -> set[PurePosixPath]:
    return {each for path in map(PurePosixPath, tree) for each in (path, *path.parents)}


def _is_litter(path: PurePosixPath, known: set[PurePosixPath]) -> bool:
    return path not in known and (path.name in LITTER or bool(LEAVINGS.fullmatch(path.name)))
