"""An immutable set of files, named by the hash that git would give it."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Mapping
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
            _check_path(path, self._files)

    @classmethod
    def read(cls, folder: Path) -> "Tree":
        files: dict[str, File] = {}
        size = 0
        for path in _walk(folder):
            name, status = path.relative_to(folder).as_posix(), path.lstat()
            if not stat.S_ISREG(status.st_mode):
                raise BadTree(f"{name} is a link or a special file; use a plain file")
            size += status.st_size
            if size > MAX_BYTES or len(files) == MAX_FILES:
                raise BadTree(
                    f"a solver may hold {MAX_FILES:,} files and {MAX_BYTES >> 20} MB; "
                    "keep data outside it, and name that folder in [solver] read"
                )
            files[name] = File(path.read_bytes(), bool(status.st_mode & stat.S_IXUSR))
        return cls(files)

    def write(self, folder: Path) -> None:
        for name, file in self._files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
            path.chmod(0o755 if file.executable else 0o644)

    def changes_since(self, base: "Tree") -> dict[str, File | None]:
        """The paths that differ from `base`, with None for a deleted file."""
        paths = sorted(self._files.keys() | base._files.keys())
        return {path: self.get(path) for path in paths if self.get(path) != base.get(path)}

    def changed(self, changes: Mapping[str, File | None]) -> "Tree":
        files = {**self._files, **changes}
        return Tree({path: file for path, file in files.items() if file is not None})

    @cached_property
    def id(self) -> str:
        return _folder_hash(self._files)

    def __getitem__(self, path: str) -> File:
        return self._files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Tree({self.id[:12]})"


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name in LITTER:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path)
        else:
            yield path


def _check_path(path: str, files: Mapping[str, File]) -> None:
    parts = path.split("/")
    if not path.isprintable() or any(
        part in LITTER or part.lower() in ("", ".", "..", ".git") or len(part.encode()) > 255
        for part in parts
    ):
        raise BadTree(f"{path!r} is not a plain path inside the solver")
    for depth in range(1, len(parts)):
        if (folder := "/".join(parts[:depth])) in files:
            raise BadTree(f"{folder} cannot be both a file and a folder")


def _folder_hash(files: Mapping[str, File]) -> str:
    folders: dict[str, dict[str, File]] = defaultdict(dict)
    entries: dict[bytes, tuple[str, str]] = {}
    for path, file in files.items():
        name, _, rest = path.partition("/")
        if rest:
            folders[name][rest] = file
        else:
            entries[os.fsencode(name)] = (file.mode, file.id)
    for name, inner in folders.items():
        # Git sorts a folder as if its name ended in a slash.
        entries[os.fsencode(name + "/")] = ("40000", _folder_hash(inner))
    body = b"".join(
        b"%s %s\0%s" % (mode.encode(), name.rstrip(b"/"), bytes.fromhex(sha))
        for name, (mode, sha) in sorted(entries.items())
    )
    return _git_hash("tree", body)


def _git_hash(kind: str, body: bytes) -> str:
    return hashlib.sha1(f"{kind} {len(body)}\0".encode() + body, usedforsecurity=False).hexdigest()
