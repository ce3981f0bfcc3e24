"""Lets multiprocessing work in any confined Python, by keeping its locks in the scratch folder.

The C library keeps named semaphores in /dev/shm, where runs could leave things for each other.
"""

from __future__ import annotations

import importlib
import os
from typing import Any

SEMAPHORE_BYTES = 128


def install() -> None:
    native: Any = importlib.import_module("_multiprocessing")
    scratch = os.environ.get("TMPDIR", ".")

    def path_of(name: str) -> str:
        return os.path.join(scratch, ".semaphore" + name.replace("/", "-"))

    class SemLock(native.SemLock):  # type: ignore[misc]
        name = None

        def __new__(cls, kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
            import ctypes

            with open(path_of(name), "xb") as file:
                file.write(bytes(SEMAPHORE_BYTES))
            lock = cls._rebuild(0, kind, most, name)
            ctypes.CDLL(None).sem_init(ctypes.c_void_p(lock.handle), 1, value)
            if unlink:
                os.unlink(path_of(name))
                lock.name = None
            return lock

        @classmethod
        def _rebuild(cls, handle: int, kind: int, most: int, name: str) -> Any:
            import ctypes
            import mmap

            with open(path_of(name), "r+b") as file:
                memory = mmap.mmap(file.fileno(), SEMAPHORE_BYTES)
            address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            lock = super()._rebuild(address, kind, most, None)
            lock.name, lock.memory = name, memory
            return lock

    native.SemLock = SemLock
    native.sem_unlink = lambda name: os.unlink(path_of(name))


if __name__ == "sitecustomize":
    install()
