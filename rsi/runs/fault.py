"""The failure that is never a solver's score, and checks for its causes."""

import os
import threading
from pathlib import Path

_MOST_TO_TRY = 256


class Fault(Exception):
    """The machine, or rsi itself, broke a run. It is worth another try."""


def check_disk(folder: Path) -> None:
    disk = os.statvfs(folder)
    if disk.f_blocks and disk.f_bavail * disk.f_frsize < 2**20:
        raise Fault("the disk is full")
    if disk.f_files and not disk.f_favail:
        raise Fault("the disk has no room for another file")


def check_room_for(processes: int) -> None:
    """Threads stand in for processes: the kernel counts both against the same limits."""
    done = threading.Event()
    try:
        for _ in range(min(processes, _MOST_TO_TRY)):
            threading.Thread(target=done.wait).start()
    except RuntimeError:
        raise Fault(f"the machine does not let it start {processes} processes") from None
    finally:
        done.set()
