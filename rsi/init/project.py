"""Picks out of a user's project the files that run with its solver."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rsi.errors import UsageError
from rsi.init.start import read_file
from rsi.tasks.data_files import path_patterns
from rsi.tasks.user_code import imported_by, reachable, with_imports
from rsi.trees.tree import LITTER, MAX_BYTES, MAX_FILES, BadTree, File, Tree

_NOT_SOURCE = {"openevolve_output", *LITTER}
_MARKS_OF_OTHERS = ("pyvenv.cfg", "conda-meta", "rsi.toml", "CACHEDIR.TAG")
_COMPILED = (".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".rs", ".go")
_SCRIPTS = (".sh", ".bash", ".js", ".mk", "Makefile")
_READ_UNASKED = {"make": "Makefile", "pytest": "conftest.py pytest.ini", "cargo": "Cargo.toml"}
_HOLDS_A_KEY = re.compile(rb"""^[ \t-]*api_key:[ \t]*["']?(?!null\b)[\w-]""", re.MULTILINE)
_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"\0\n]+)"', re.MULTILINE)
_WORD = re.compile(r"""[^\s\0"'|&;<>=():,]+""")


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
        for path in self.named_in(command, self.root):
            if any(self._walk(path)):
                command = command.replace(str(path), f"./{path.relative_to(self.root)}")
        return command

    def named_in(self, text: str, folder: Path) -> list[Path]:
        """The project's files and folders that a text names, as paths or as modules."""
        names = {
            name
            for word in _WORD.findall(text)
            for name in (word, word.replace(".", "/") + ".py", *_READ_UNASKED.get(word, "").split())
        }
        return sorted(filter(self._holds, (Path(os.path.normpath(folder / n)) for n in names)))

    def needed_by(self, paths: Iterable[Path]) -> list[Path]:
        """These, and what they import or name, and so on."""
        found = reachable(self._files(paths), lambda file: self._files(self._used_by(file)))
        return self._files(found)  # the limits hold for all of them together, too

    def code_of(self, solver: Path, build: str, private: Collection[bytes]) -> set[Path]:
        """The solver, the sources that its build names, and what those import or include.

        Never data, which may hold answers, nor a file with `private` contents.
        """
        compiled = [path for path in self.named_in(build, self.root) if path.suffix in _COMPILED]

        def is_fit(file: Path) -> bool:
            return self._holds(file) and file.is_file() and read_file(file).data not in private

        sources = [solver, *filter(is_fit, compiled)]
        return set(reachable(sources, lambda file: filter(is_fit, self._code_used_by(file))))

    def _code_used_by(self, file: Path) -> Iterator[Path]:
        if file.suffix in _COMPILED:
            for name in _INCLUDE.findall(file.read_text(errors="replace")):
                yield Path(os.path.normpath(file.parent / name))
        elif file.suffix == ".py":
            with suppress(SyntaxError, ValueError):  # it may be for another Python
                yield from imported_by(file, self.root)

    def tree(self, paths: Iterable[Path]) -> Tree:
        files = {str(path.relative_to(self.root)): read_file(path) for path in self._files(paths)}
        compiles = any(name.endswith(_COMPILED) for name in files)
        try:
            return Tree({n: file for n, file in files.items() if _is_fit(n, file, compiles)})
        except BadTree as fault:
            raise UsageError(f"{self.root}: {fault}; rename it") from fault

    def _used_by(self, file: Path) -> Iterator[Path]:
        for folder in {self.root, file.parent}:
            if file.name.endswith(_COMPILED + _SCRIPTS):
                yield from self.named_in(file.read_text(errors="replace"), folder)
            elif file.suffix == ".py":
                with suppress(SyntaxError, ValueError):  # it may be for another Python
                    named = [path for each in path_patterns(file) for path in folder.glob(each)]
                    yield from filter(self._holds, [*named, *with_imports([file], folder)])

    def _holds(self, path: Path) -> bool:
        if self.root not in path.parents or not os.path.lexists(path):
            return False
        folders = [folder for folder in path.parents if self.root in folder.parents]
        hidden = any(step.name.startswith(".") for step in (path, *folders))
        return not hidden and all(map(_is_source, folders))

    def _files(self, paths: Iterable[Path]) -> list[Path]:
        sizes: dict[Path, int] = {}
        total = 0
        for path in paths:
            for file in (file for file in self._walk(path) if file not in sizes):
                sizes[file] = file.stat().st_size
                total += sizes[file]
                if len(sizes) > MAX_FILES or total > MAX_BYTES:
                    raise UsageError(
                        f"with {file}, there are over {MAX_FILES:,} files or {MAX_BYTES >> 20} MB "
                        "to copy; name data with --read, which leaves it where it is"
                    )
        return list(sizes)

    def _walk(self, path: Path) -> Iterator[Path]:
        """Hidden files stay behind, as .env may hold keys; so do environments and workspaces."""
        if any(path.resolve().is_relative_to(place.resolve()) for place in self.in_place):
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


def _is_fit(name: str, file: File, compiles: bool) -> bool:
    """A solver could read a key, and an old build could be scored in place of the solver."""
    if name.endswith((".yaml", ".yml")):
        return not _HOLDS_A_KEY.search(file.data)
    return not (compiles and file.data.startswith(b"\x7fELF"))
