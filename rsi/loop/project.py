"""Picks out of a user's project the files that run with its solver."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rsi.errors import UsageError
from rsi.loop.start import read_file
from rsi.tasks.user_code import with_imports
from rsi.trees.tree import LITTER, MAX_BYTES, MAX_FILES, BadTree, Tree

_NOT_SOURCE = {"openevolve_output", *LITTER}
_MARKS_OF_OTHERS = ("pyvenv.cfg", "conda-meta", "rsi.toml")
_HOLDS_A_KEY = re.compile(rb"""^[ \t-]*api_key:[ \t]*["']?(?!null\b)[\w-]""", re.MULTILINE)
_WORD = re.compile(r"""[^\s"'|&;<>=()]+""")


@dataclass(frozen=True)
class Project:
    root: Path
    """The folder from which the user runs it."""
    in_place: Sequence[Path] = ()
    """Read where they are, and not copied."""

    @classmethod
    def around(cls, here: Path, paths: Sequence[Path], in_place: Sequence[Path]) -> "Project":
        """Rooted `here` if that holds all the paths, or else in the nearest folder that does."""
        if all(path.is_relative_to(here) for path in paths):
            return cls(here, in_place)
        folders = [path if path.is_dir() else path.parent for path in paths]
        return cls(Path(os.path.commonpath(folders)), in_place)

    def relative(self, command: str) -> str:
        """With its files' absolute paths made relative, or it would always run the originals."""
        for path in self.named_in(command):
            if any(self._walk(path)):
                command = command.replace(str(path), f"./{path.relative_to(self.root)}")
        return command

    def named_in(self, command: str) -> list[Path]:
        """The project's files and folders that a command line names, as paths or as modules."""
        paths = [
            Path(os.path.normpath(self.root / name))
            for word in _WORD.findall(command)
            for name in (word.partition("::")[0], word.replace(".", "/") + ".py")
        ]
        if re.search(r"\bmake\b", command):
            paths.append(self.root / "Makefile")
        return [path for path in paths if self._holds(path)]

    def imported_by(self, paths: Iterable[Path]) -> set[Path]:
        found: set[Path] = set()
        for source in (file for file in self._files(paths) if file.suffix == ".py"):
            for folder in {self.root, source.parent}:
                with suppress(SyntaxError, ValueError):  # it may be for another Python
                    found |= with_imports([source], folder)
        return {path for path in found if path.is_relative_to(self.root)}

    def tree(self, paths: Iterable[Path]) -> Tree:
        files = {str(path.relative_to(self.root)): read_file(path) for path in self._files(paths)}
        keys = [name for name in files if name.endswith((".yaml", ".yml"))]
        keys = [name for name in keys if _HOLDS_A_KEY.search(files[name].data)]
        try:
            return Tree({name: file for name, file in files.items() if name not in keys})
        except BadTree as fault:
            raise UsageError(f"{self.root}: {fault}; rename it") from fault

    def _holds(self, path: Path) -> bool:
        within = [folder for folder in path.parents if self.root in folder.parents]
        return self.root in path.parents and os.path.lexists(path) and all(map(_is_source, within))

    def _files(self, paths: Iterable[Path]) -> list[Path]:
        sizes: dict[Path, int] = {}
        total = 0
        for file in (file for path in paths for file in self._walk(path) if file not in sizes):
            sizes[file] = file.stat().st_size
            total += sizes[file]
            if len(sizes) > MAX_FILES or total > MAX_BYTES:
                raise UsageError(
                    f"{self.root} has over {MAX_FILES:,} files or {MAX_BYTES >> 20} MB to copy; "
                    "name its data with --read, which leaves that where it is"
                )
        return list(sizes)

    def _walk(self, path: Path) -> Iterator[Path]:
        """Hidden files stay behind, as .env may hold keys; so do environments and workspaces."""
        if any(path.is_relative_to(place) for place in self.in_place):
            return
        if path.is_file():
            yield path
        elif path == self.root or (path.is_dir() and _is_source(path)):
            for child in sorted(path.iterdir()):
                if not child.name.startswith("."):
                    yield from self._walk(child)


def _is_source(folder: Path) -> bool:
    others = any((folder / mark).exists() for mark in _MARKS_OF_OTHERS)
    return not (others or folder.name in _NOT_SOURCE or folder.is_symlink())
