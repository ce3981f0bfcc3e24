"""Landlock: which files a confined program may open. It denies all that is not granted."""

import os
import stat
import struct
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from rsi.errors import RsiError
from rsi.runs.inside.kernel import LANDLOCK_CREATE, READ_DIR, READ_FILE, allow, syscall

_EXECUTE, _WRITE_FILE, _REFER, _TRUNCATE = 1 << 0, 1 << 1, 1 << 13, 1 << 14
_SCOPE_SOCKETS_AND_SIGNALS = 0b11

LIST = READ_DIR
READ = _EXECUTE | READ_FILE | READ_DIR
DEVICE = READ_FILE | _WRITE_FILE | _TRUNCATE
WRITE = (1 << 15) - 1
_FOR_FILES = _EXECUTE | DEVICE

REFER_ABI, TRUNCATE_ABI, SIGNAL_ABI = 2, 3, 6
"""The versions from which Landlock itself governs these."""


@dataclass(frozen=True)
class Grant:
    path: str
    rights: int


def landlock_abi() -> int:
    if sys.platform != "linux":
        raise RsiError("cannot confine programs on this system; use Linux 5.13 or newer")
    try:
        return syscall(LANDLOCK_CREATE, None, 0, 1)
    except OSError as error:
        raise RsiError(
            f"cannot confine programs: Landlock is unavailable ({error.strerror}); use Linux 5.13 "
            "or newer with landlock in its lsm= list, and let any container allow its calls"
        ) from None


def make_ruleset(grants: Iterable[Grant], abi: int) -> int:
    handled = WRITE
    if abi < TRUNCATE_ABI:
        handled &= ~_TRUNCATE
    if abi < REFER_ABI:
        handled &= ~_REFER
    scoped = _SCOPE_SOCKETS_AND_SIGNALS if abi >= SIGNAL_ABI else 0
    attributes = struct.pack("QQQ", handled, 0, scoped)
    ruleset = syscall(LANDLOCK_CREATE, attributes, len(attributes), 0)
    try:
        for grant in grants:
            _add(ruleset, grant.path, grant.rights & handled)
    except OSError:
        os.close(ruleset)
        raise
    return ruleset


def _add(ruleset: int, path: str, rights: int) -> None:
    try:
        # Paths arrive resolved. A link put there since must not bring its target in.
        fd = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    try:
        if not stat.S_ISDIR(os.fstat(fd).st_mode):
            rights &= _FOR_FILES
        if rights:
            allow(ruleset, fd, rights)
    finally:
        os.close(fd)
