"""The fork server. It starts each run, reaps all that the run starts, and outlives the loop.

Children inherit its memory, so instances and answers pass it by, as descriptors it never reads.
"""

from __future__ import annotations

import contextlib
import fcntl
import gc
import json
import os
import select
import signal
import socket
import sys
import time

from . import entry
from .child import Launch, become
from .kernel import PIDFD_OPEN, process_fields, receive, send, syscall
from .remove import remove

SET_CHILD_SUBREAPER = 36
REAP_EVERY_S = 0.01


def main() -> None:
    control, folder = socket.socket(fileno=int(sys.argv[1])), sys.argv[2]
    try:
        launch = Launch(**json.load(sys.stdin))
        syscall(launch.calls["prctl"], SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        if launch.preload:
            entry.preload(launch.online)
        gc.freeze()
        _serve(control, launch, _tripwire())
    except (EOFError, ConnectionError):
        pass
    finally:
        os.chdir("/")
        remove(folder)
    os._exit(0)


def _tripwire() -> tuple[int, int]:
    """A pipe that makes the kernel kill its owners if this process dies, even by SIGKILL."""
    ends = os.pipe()
    for end in ends:
        fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)
    return ends


def _serve(control: socket.socket, launch: Launch, tripwire: tuple[int, int]) -> None:
    send(control, {"ready": True})
    while True:
        entry.reseed()
        program, fds = receive(control)
        if not fds:
            continue  # an order to kill a run that had just ended
        leader = os.fork()
        if leader == 0:
            become(program, fds, launch, control, tripwire)
        family = _Family(leader)
        try:
            for fd in fds:
                os.close(fd)
            family.wait(control)
        finally:
            family.kill()
        send(control, {"code": family.code, "cpu_s": family.cpu_s, "peak": family.peak})


class _Family:
    """A run's first process and its descendants, which become our children when orphaned."""

    def __init__(self, leader: int) -> None:
        self.leader = leader
        self.code: int | None = None
        self.cpu_s = 0.0
        self.peak = 0

    def wait(self, control: socket.socket) -> None:
        """Return when the first process ends, or the loop speaks or dies."""
        ended = syscall(PIDFD_OPEN, self.leader, 0)
        events = select.poll()
        events.register(ended, select.POLLIN)
        events.register(control, select.POLLIN)
        while self.code is None and not events.poll(REAP_EVERY_S * 1000):
            self._reap()
        os.close(ended)

    def kill(self) -> None:
        _kill_group(self.leader)
        while self._reap():
            # Signal only our own children: nobody else can be given their ids.
            me = str(os.getpid()).encode()
            for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
                if process_fields(pid)[1:2] == [me]:
                    _kill_group(os.getpgid(pid))
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.001)

    def _reap(self) -> bool:
        """Count the children that have ended, and say whether any is left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self.cpu_s += usage.ru_utime + usage.ru_stime
            self.peak = max(self.peak, usage.ru_maxrss * 1024)
            if pid == self.leader:
                self.code = os.waitstatus_to_exitcode(status)


def _kill_group(group: int) -> None:
    if group != os.getpgrp():  # where a child stays until it has made its own
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
