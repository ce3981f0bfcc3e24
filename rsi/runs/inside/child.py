"""A freshly forked child confines itself, then becomes the program."""

from __future__ import annotations

import ctypes
import fcntl
import os
import resource
import signal
import socket
import struct
from typing import Any, NamedTuple, NoReturn

from . import entry
from .kernel import LANDLOCK_RESTRICT, READ_DIR, READ_FILE, allow, send, syscall

SET_NO_NEW_PRIVS = 38
SET_FILTER, NEW_LISTENER = 1, 8
CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)
ANSWER_FD = 3


class Launch(NamedTuple):
    """What holds for all of one server's runs."""

    cwd: str
    env: dict[str, str]
    rlimits: list[tuple[int, int]]
    filter: str
    calls: dict[str, int]
    preload: bool
    online: bool


def become(
    program: dict[str, Any],
    fds: list[int],
    launch: Launch,
    control: socket.socket,
    tripwire: tuple[int, int],
) -> NoReturn:
    try:
        ruleset, *streams = fds
        try:
            os.setsid()
            for end in tripwire:
                fcntl.fcntl(end, fcntl.F_SETOWN, -os.getpid())
            os.chdir(launch.cwd)
            # Landlock knows /proc/self by its inode, which lasts only while it is held open.
            own = os.open("/proc/self", os.O_PATH)
            allow(ruleset, own, READ_FILE | READ_DIR)
            send(control, {"started": os.getpid()}, [_confine(ruleset, launch), own])
        except OSError as error:
            send(control, {"unconfined": error.strerror})
            raise
        own_env = program.get("env", {})
        if "command" in program:
            _execute(program["command"], streams, {**launch.env, **own_env}, control)
        os.environ.update(own_env)
        control.close()
        _keep_only(streams)
        os.set_inheritable(ANSWER_FD, False)
        entry.run(program["entry"], program["root"], ANSWER_FD)
    finally:
        os._exit(127)


def _confine(ruleset: int, launch: Launch) -> int:
    """Returns the descriptor on which the loop is asked about some system calls."""
    for kind, wanted in launch.rlimits:
        hard = resource.getrlimit(kind)[1]
        limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(kind, (limit, limit))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # With no new privileges, not even root gets its capabilities back from an exec.
    syscall(launch.calls["prctl"], SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    syscall(launch.calls["capset"], CAPABILITY_HEADER, bytes(24))
    syscall(LANDLOCK_RESTRICT, ruleset, 0)
    code = bytes.fromhex(launch.filter)
    address = ctypes.cast(ctypes.c_char_p(code), ctypes.c_void_p).value
    header = struct.pack("HP", len(code) // 8, address)
    return syscall(launch.calls["seccomp"], SET_FILTER, NEW_LISTENER, header)


def _keep_only(streams: list[int]) -> None:
    for number, fd in enumerate(streams):
        os.dup2(fd, number)
    os.closerange(len(streams), 256)  # far above any that the server holds


def _execute(
    command: list[str], streams: list[int], env: dict[str, str], control: socket.socket
) -> NoReturn:
    report = socket.socket(fileno=fcntl.fcntl(control, fcntl.F_DUPFD_CLOEXEC, 256))
    control.close()
    _keep_only(streams)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execve(command[0], command, env)
    except OSError as error:
        send(report, {"unstarted": error.errno})
        raise
