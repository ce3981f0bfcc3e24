"""An immutable set of files, named by the hash that git would give it."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import ItemsView, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

MAX_FILES = 20_000
MAX_BYTES = 256 * 2**20
LITTER = frozenset({".git", ".venv", "__pycache__", ".DS_Store"}) | {
    f".{tool}_cache" for tool in ("mypy", "pytest", "ruff")
}
"""What tools leave beside source. It is no part of a solver."""


class BadTree(ValueError):
    """These files cannot be a solver; the message says why."""


@dataclass(frozen=True)
class File:
    data: bytes
    executable: bool = False

    @property
    def mode(self) -> str:
        return "100755" if self.executable else "100644"

    @cached_property
    def id(self) -> str:
        return _git_hash("blob", self.data)


class Tree(Mapping[str, File]):
    """Regular files by relative path. It cannot hold a link, or a path that leaves it."""

    def __init__(self, files: Mapping[str, File]) -> None:
        self._files = dict(sorted(files.items()))
        for path in self._files:
            _check_path(path)
        self._root = _Folder({}).changed(self._files)

    @classmethod
    def read(cls, folder: Path) -> "Tree":
        files: dict[str, File] = {}
        size = 0
        for name, entry in _walk(folder):
            status = entry.stat(follow_symlinks=False)
            if not stat.S_ISREG(status.st_mode):
                raise BadTree(f"{name} is a link or a special file; use a plain file")
            size += status.st_size
            if size > MAX_BYTES or len(files) == MAX_FILES:
                raise BadTree(
                    f"a solver may hold {MAX_FILES:,} files and {MAX_BYTES >> 20} MB; "
                    "keep data outside it, and name that folder in [solver] read"
                )
            files[name] = File(Path(entry).read_bytes(), bool(status.st_mode & stat.S_IXUSR))
        return cls(files)

    def write(self, folder: Path) -> None:
        for name, file in self._files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
            path.chmod(0o755 if file.executable else 0o644)

    def changes_since(self, base: "Tree") -> dict[str, File | None]:
        """The paths that differ from `base`, with None for a deleted file."""
        return {path: self.get(path) for path in sorted(_differing(self._root, base._root))}

    def changed(self, changes: Mapping[str, File | None]) -> "Tree":
        """Untouched folders are shared, with their hashes, so a large solver's mixes are cheap."""
        added = [path for path, file in changes.items() if file and path not in self._files]
        for path in added:
            _check_path(path)
        changes = {path: file for path, file in changes.items() if file or path in self._files}
        files = self._files.copy()
        for path, file in changes.items():
            if file:
                files[path] = file
            else:
                del files[path]
        tree = copy(self)
        tree._files = dict(sorted(files.items())) if added else files
        tree._root = self._root.changed(changes)
        return tree

    @property
    def id(self) -> str:
        return self._root.id

    def __getitem__(self, path: str) -> File:
        return self._files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def items(self) -> ItemsView[str, File]:
        return self._files.items()

    def __len__(self) -> int:
        return len(self._files)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Tree({self.id[:12]})"


@dataclass(frozen=True, eq=False)
class _Folder:
    entries: Mapping[str, "File | _Folder"]
    """A folder's name ends in a slash, which is also how git sorts it."""

    mode = "40000"

    def changed(self, changes: Mapping[str, File | None], place: str = "") -> "_Folder":
        new: dict[str, File | _Folder | None] = {}
        below: dict[str, dict[str, File | None]] = defaultdict(dict)
        for path, file in changes.items():
            name, slash, rest = path.partition("/")
            if slash:
                below[name + slash][rest] = file
            else:
                new[name] = file
        for name, inner in below.items():
            folder = _as_folder(self.entries.get(name)).changed(inner, place + name)
            new[name] = folder if folder.entries else None
        entries = {name: entry for name, entry in {**self.entries, **new}.items() if entry}
        for name in (each.removesuffix("/") for each in new):
            if name in entries and f"{name}/" in entries:
                raise BadTree(f"{place}{name} cannot be both a file and a folder")
        return _Folder(entries)

    @cached_property
    def id(self) -> str:
        # Paths are printable, so their order as text is their order as UTF-8.
        rows = (
            os.fsencode(f"{entry.mode} {name.removesuffix('/')}\0") + bytes.fromhex(entry.id)
            for name, entry in sorted(self.entries.items())
        )
        return _git_hash("tree", b"".join(rows))


def _as_folder(entry: File | _Folder | None) -> _Folder:
    return entry if isinstance(entry, _Folder) else _Folder({})


def _differing(one: _Folder, other: _Folder, place: str = "") -> Iterator[str]:
    for name in one.entries.keys() | other.entries.keys():
        ours, theirs = one.entries.get(name), other.entries.get(name)
        if ours is theirs:
            continue
        if name.endswith("/"):
            yield from _differing(_as_folder(ours), _as_folder(theirs), place + name)
        elif ours != theirs:
            yield place + name


def _walk(folder: os.PathLike[str], place: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if entry.name not in LITTER]
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry, f"{place}{entry.name}/")
        else:
            yield place + entry.name, entry


def _check_path(path: str) -> None:
    if not path.isprintable() or any(
        part in LITTER or part.lower() in ("", ".", "..", ".git") or len(part.encode()) > 255
        for part in path.split("/")
    ):
        raise BadTree(f"{path!r} is not a plain path inside the solver")


def _git_hash(kind: str, body: bytes) -> str:
    return hashlib.sha1(f"{kind} {len(body)}\0".encode() + body, usedforsecurity=False).hexdigest()
