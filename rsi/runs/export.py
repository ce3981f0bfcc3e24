"""A worker's copy of the solver, and the scratch folder in which it runs.

Runs cannot write to the copy, so the next tree costs only the files that differ. The scratch folder
holds a link to each of the copy's top entries, so that relative paths work to read and to write.
"""

import contextlib
import os
import sys
from pathlib import Path

from rsi.runs.fault import Fault
from rsi.runs.inside.remove import remove
from rsi.trees.tree import File, Tree

_BLOCK = 4096


class Export:
    def __init__(self, folder: Path) -> None:
        self.root, self.scratch = folder / "tree", folder / "scratch"
        self.tree = Tree({})
        self._files: dict[str, File] = {}
        self._links: set[str] = set()
        self._mark_clean()

    def prepare(self, tree: Tree) -> None:
        if not self._is_clean():
            self._empty_scratch()
        elif tree is self.tree:
            return
        if tree is not self.tree:
            self._write(tree)
        self._link({path.partition("/")[0] for path in self._files})
        self._mark_clean()

    def scratch_bytes(self, enough: int) -> int:
        """What the run has stored, counted no further than `enough`."""
        total, folders = 0, [] if self._is_clean() else [str(self.scratch)]
        while folders and total <= enough:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        total += self._size(entry)
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                return sys.maxsize  # locked, or nested out of reach: it could hold anything
        return total

    def _size(self, entry: os.DirEntry[str]) -> int:
        with contextlib.suppress(FileNotFoundError):
            if not self._is_our_link(entry):
                return max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
        return 0

    def _write(self, tree: Tree) -> None:
        old, new = self._files, dict(tree.items())
        for name in old.keys() - new.keys():
            (self.root / name).unlink()
            with contextlib.suppress(OSError):
                for folder in Path(name).parents[:-1]:
                    (self.root / folder).rmdir()
        changed = {n: f for n, f in new.items() if f is not old.get(n) and f != old.get(n)}
        for name in changed.keys() & old.keys():
            (self.root / name).unlink()  # ext4 flushes a file that is truncated and written again
        Tree(changed).write(self.root)
        self.tree, self._files = tree, new

    def _link(self, names: set[str]) -> None:
        for name in self._links - names:
            (self.scratch / name).unlink()
        for name in names - self._links:
            (self.scratch / name).symlink_to(self.root / name)
        self._links = names

    def _empty_scratch(self) -> None:
        intact = set()
        for entry in list(os.scandir(self.scratch)):
            if self._is_our_link(entry):
                intact.add(entry.name)
            else:
                remove(entry.path)
                if os.path.lexists(entry.path):
                    raise Fault(f"{entry.path} could not be removed")
        self._links = intact

    def _is_our_link(self, entry: os.DirEntry[str]) -> bool:
        ours = entry.name in self._links and entry.is_symlink()
        return ours and os.readlink(entry) == f"{self.root}/{entry.name}"  # noqa: PTH115

    def _mark_clean(self) -> None:
        """Any change to the folder's entries moves its time on, and a run cannot set it back."""
        os.utime(self.scratch, ns=(0, 0))

    def _is_clean(self) -> bool:
        return self.scratch.stat().st_mtime_ns == 0
