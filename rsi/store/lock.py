"""Locks between processes, which the kernel releases however their holder dies."""

import fcntl
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rsi.errors import UsageError

# Open-file locks, because they alone can be looked at without being taken.
_FLOCK = struct.Struct("hhqqi4x")
_WHOLE_FILE = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
_RELEASE = _FLOCK.pack(fcntl.F_UNLCK, os.SEEK_SET, 0, 0, 0)


@contextmanager
def holding(path: Path, while_taken: Callable[[], None]) -> Iterator[None]:
    """Hold the lock. `while_taken` is called between tries, to wait or to raise."""
    with path.open("a") as file:
        while True:
            try:
                fcntl.fcntl(file, fcntl.F_OFD_SETLK, _WHOLE_FILE)
                break
            except BlockingIOError:
                while_taken()
        try:
            file.truncate(0)
            print(os.getpid(), file=file, flush=True)
            yield
        finally:
            # Closing is not enough while a process that task code forked has the file open.
            fcntl.fcntl(file, fcntl.F_OFD_SETLK, _RELEASE)


def holder(path: Path) -> str | None:
    """The id of the process that holds the lock, if one does."""
    if not path.exists():
        return None
    with path.open() as file:
        state = _FLOCK.unpack(fcntl.fcntl(file, fcntl.F_OFD_GETLK, _WHOLE_FILE))[0]
        return None if state == fcntl.F_UNLCK else file.read().strip() or "unknown"


def writer(vault: Path) -> str | None:
    return holder(vault / "writer.lock")


@contextmanager
def sole_writer(vault: Path, wait: Callable[[], None]) -> Iterator[None]:
    """Take the next turn at writing to a workspace."""
    with ExitStack() as turn:
        # Whoever holds the queue goes next, so back-to-back rounds cannot starve a command.
        with holding(vault / "queue.lock", wait):
            turn.enter_context(holding(vault / "writer.lock", wait))
        yield


def daemon(vault: Path) -> str | None:
    return holder(vault / "daemon.lock")


@contextmanager
def sole_daemon(vault: Path) -> Iterator[None]:
    def refuse() -> None:
        if process := daemon(vault):
            raise UsageError(
                f"a daemon already runs in this workspace, as process {process}; stop it first"
            )

    with holding(vault / "daemon.lock", refuse):
        yield
