"""Lets multiprocessing work in any confined Python.

It would keep locks and shared arrays in /dev/shm, where runs could leave things for each other,
and from 3.14 start processes through a Unix socket. Here it uses the scratch folder, and fork.
"""

import os
import sys

SEMAPHORE_BYTES = 128
TYPE_CHECKING = False  # importing typing would slow the start of every Python
if TYPE_CHECKING:
    from typing import Any


def _semaphore_path(name: str) -> str:
    return os.path.join(os.environ.get("TMPDIR", "."), ".semaphore" + name.replace("/", "-"))


def _keep_locks_in_scratch(synchronize: "Any") -> None:
    import ctypes
    import mmap

    native = synchronize._multiprocessing.SemLock

    class SemLock:
        """Wraps the native lock, which cannot be subclassed before Python 3.11."""

        name: "str | None"

        def __init__(self, kind: int, value: int, most: int, name: str, unlink: bool) -> None:
            with open(_semaphore_path(name), "xb") as file:
                file.write(bytes(SEMAPHORE_BYTES))
            self._attach(kind, most, name)
            ctypes.CDLL(None).sem_init(ctypes.c_void_p(self.handle), 1, value)
            if unlink:
                synchronize.sem_unlink(name)
                self.name = None

        @classmethod
        def _rebuild(cls, handle: int, kind: int, most: int, name: str) -> "SemLock":
            lock = cls.__new__(cls)
            lock._attach(kind, most, name)
            return lock

        def _attach(self, kind: int, most: int, name: str) -> None:
            with open(_semaphore_path(name), "r+b") as file:
                self._memory = mmap.mmap(file.fileno(), SEMAPHORE_BYTES)
            address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
            self._lock = native._rebuild(address, kind, most, None)
            self.name = name

        def __getattr__(self, name: str) -> "Any":
            return getattr(self._lock, name)

    synchronize._multiprocessing.SemLock = SemLock
    synchronize.sem_unlink = lambda name: os.unlink(_semaphore_path(name))


def _keep_arrays_in_scratch(heap: "Any") -> None:
    heap.Arena._dir_candidates = []


def _fork_by_default(context: "Any") -> None:
    context._default_context._default_context = context._concrete_contexts["fork"]


_ADAPTERS = {
    "multiprocessing.synchronize": _keep_locks_in_scratch,
    "multiprocessing.heap": _keep_arrays_in_scratch,
    "multiprocessing.context": _fork_by_default,
}


class _AdaptOnImport:
    def find_spec(self, name: str, path: "Any", target: object = None) -> "Any":
        if name not in _ADAPTERS:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_adapt(module: object) -> None:
            execute(module)
            _ADAPTERS[name](module)

        spec.loader.exec_module = execute_and_adapt
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _AdaptOnImport())
