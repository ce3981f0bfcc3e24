"""Calls into Linux that Python does not wrap, and messages that carry descriptors."""

from __future__ import annotations

import ctypes
import json
import os
import socket
import struct
from collections.abc import Sequence
from typing import Any

# These numbers are the same on every architecture.
PIDFD_OPEN, LANDLOCK_CREATE, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT = 434, 444, 445, 446
READ_FILE, READ_DIR = 1 << 2, 1 << 3
MESSAGE_BYTES = 2**16

_libc = ctypes.CDLL(None, use_errno=True)
_syscall = _libc.syscall


def syscall(*arguments: int | bytes | None) -> int:
    result: int = _syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result


def allow(ruleset: int, descriptor: int, rights: int) -> None:
    """Add Landlock rights on everything at or beneath an open path."""
    syscall(LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)


def process_fields(pid: int) -> list[bytes]:
    """/proc/PID/stat from the state on, or nothing if the process has gone."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            return file.read(4096).rpartition(b")")[2].split()
    except OSError:
        return []


def send(channel: socket.socket, message: dict[str, Any], fds: Sequence[int] = ()) -> None:
    socket.send_fds(channel, [json.dumps(message).encode()], fds)


def receive(channel: socket.socket) -> tuple[dict[str, Any], list[int]]:
    """The next message and its descriptors; EOFError once the other end has gone."""
    try:
        data, fds, _, _ = socket.recv_fds(channel, MESSAGE_BYTES, 8)
    except ConnectionResetError:
        raise EOFError from None
    if not data:
        raise EOFError
    return json.loads(data), fds
