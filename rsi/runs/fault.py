"""The failure that is never a solver's score, and checks for its causes."""

import errno
import os
import re
import signal
import threading
from pathlib import Path

from rsi.runs.execution import Ending

_MOST_TO_TRY = 256
_PASSING_ERRORS = (errno.ETXTBSY, errno.EAGAIN, errno.ENOMEM, errno.ENFILE)
_SHORTAGE = re.compile(rb"Resource temporarily unavailable|Cannot fork|can't start new thread")


class Fault(Exception):
    """The machine, or rsi itself, broke a run. It is worth another try."""


def check_ending(ending: Ending, folder: Path) -> None:
    if ending.unstarted in _PASSING_ERRORS:
        raise Fault(os.strerror(ending.unstarted))
    if (ending.code or ending.log) and ending.limit != "scratch":
        check_disk(folder)


def may_be_the_machine(ending: Ending) -> bool:
    """Killed by someone else, or unable to fork."""
    if ending.limit or not ending.code:
        return False
    return ending.code == -signal.SIGKILL or bool(_SHORTAGE.search(ending.log))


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
