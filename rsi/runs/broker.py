"""Answers the system calls that a filter cannot judge alone (seccomp_unotify(2)).

A call is let through only on the strength of its registers. Where the answer depends on memory,
which another thread could change after we look, the broker does the work itself.
"""

import contextlib
import errno
import fcntl
import os
import re
import socket
import stat
import struct
from collections.abc import Iterator, Mapping, Sequence
from ctypes import c_int
from dataclasses import dataclass
from pathlib import Path

from rsi.runs.census import Census
from rsi.runs.fault import Fault
from rsi.runs.inside.kernel import syscall

GATEWAY_HOST = "127.0.0.1"

_RECEIVE, _SEND, _ADD_FD = 0xC0502100, 0xC0182101, 0x40182103
_REQUEST = struct.Struct("QIIiIQ6Q")
_DONE, _CONTINUE, _REPLACE_FD = 0, 1, 1
_AT_CWD, _AT_NO_FOLLOW, _PATH_MAX = -100, 0x100, 4096


@dataclass(frozen=True)
class _Call:
    id: int
    pid: int
    name: str
    args: Sequence[int]

    def integer(self, index: int) -> int:
        return c_int(self.args[index]).value

    def memory(self, index: int, size: int) -> bytes:
        with Path(f"/proc/{self.pid}/mem").open("rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, self.args[index])

    def path(self, index: int) -> str:
        return os.fsdecode(self.memory(index, _PATH_MAX).partition(b"\0")[0])


class Broker:
    def __init__(
        self,
        numbers: Mapping[str, int],
        census: Census,
        writable: Sequence[Path],
        gateway: int | None,
    ) -> None:
        self._numbers = numbers
        self._names = {number: name for name, number in numbers.items()}
        self._census = census
        self._writable = tuple(f"{folder}/" for folder in writable)
        self._gateway = gateway
        self.connections_left = 0

    def answer(self, listener: int) -> None:
        request = bytearray(_REQUEST.size)
        # The caller may be killed or interrupted at any point.
        with contextlib.suppress(FileNotFoundError, InterruptedError):
            fcntl.ioctl(listener, _RECEIVE, request)
            number, pid, _, call, _, _, *args = _REQUEST.unpack(request)
            flags, code = _DONE, 0
            try:
                flags = self._handle(_Call(number, pid, self._names[call], args), listener)
            except OSError as error:
                code = error.errno or errno.EPERM
            except (OverflowError, struct.error):
                code = errno.EFAULT
            fcntl.ioctl(listener, _SEND, struct.pack("QqiI", number, 0, -code, flags))

    def _handle(self, call: _Call, listener: int) -> int:
        match call.name:
            case "connect":
                self._connect(call, listener)
            case "chmod":
                self._chmod(call, _AT_CWD, call.path(0), call.args[1])
            case "fchmod":
                self._chmod(call, call.integer(0), "", call.args[1])
            case "fchmodat":
                self._chmod(call, call.integer(0), call.path(1), call.args[2])
            case "utimensat":
                self._set_times(call)
            case "setsid" | "setpgid":
                return _CONTINUE
            case _:
                self._check_target(call.integer(1 if call.name == "setpriority" else 0))
                return _CONTINUE
        return _DONE

    def _check_target(self, target: int) -> None:
        """Zero is the caller or its group; a negative number is a group, or everyone."""
        if target == 0 or self._census.owns(target) or self._census.owns_group(-target):
            return
        outside = target == -1 or Path(f"/proc/{abs(target)}").exists()
        raise OSError(errno.EPERM if outside else errno.ESRCH, "not one of the run's processes")

    def _chmod(self, call: _Call, folder: int, path: str, mode: int) -> None:
        with self._writable_file(call, folder, path) as file:
            file.chmod(mode & 0o777)

    def _set_times(self, call: _Call) -> None:
        path = call.path(1) if call.args[1] else ""
        times = call.memory(2, 32).ljust(32, b"\0") if call.args[2] else None
        follow = not (path and call.args[3] & _AT_NO_FOLLOW)
        with self._writable_file(call, call.integer(0), path, follow) as file:
            # The links in a scratch folder serve many runs, so no link's times ever change.
            if not stat.S_ISLNK(file.stat().st_mode):
                syscall(self._numbers["utimensat"], _AT_CWD, bytes(file), times, 0)

    @contextlib.contextmanager
    def _writable_file(
        self, call: _Call, folder: int, path: str, follow: bool = True
    ) -> Iterator[Path]:
        """The file that the caller means, held open so that it cannot be swapped once checked."""
        caller = f"/proc/{call.pid}/"
        start = caller + ("cwd" if folder == _AT_CWD else f"fd/{folder}")
        target = Path(start, re.sub("^/proc/self/", caller, path))
        fd = os.open(target, os.O_PATH | (0 if follow else os.O_NOFOLLOW))
        try:
            file = Path(f"/proc/self/fd/{fd}")
            if not str(file.readlink()).startswith(self._writable):
                raise OSError(errno.EACCES, "outside the folders that it may write")
            yield file
        finally:
            os.close(fd)

    def _connect(self, call: _Call, listener: int) -> None:
        """Put a connection to the gateway in place of the caller's socket."""
        family, port, host = struct.unpack("=H2s4s", call.memory(1, 8))
        address = (socket.inet_ntoa(host), int.from_bytes(port))
        if family != socket.AF_INET or address != (GATEWAY_HOST, self._gateway):
            raise OSError(errno.ENETUNREACH, "not the gateway")
        if not self.connections_left:
            raise OSError(errno.ECONNREFUSED, "far more connections than calls_per_run")
        self.connections_left -= 1
        fd = call.integer(0)
        details = Path(f"/proc/{call.pid}/fdinfo/{fd}").read_text().split()
        flags = int(details[details.index("flags:") + 1], 8)
        try:
            connection = socket.create_connection(address, timeout=0.9)
        except OSError as error:
            raise Fault(f"the model gateway did not answer ({error})") from None
        with connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setblocking(not flags & os.O_NONBLOCK)
            swap = (call.id, _REPLACE_FD, connection.fileno(), fd, flags & os.O_CLOEXEC)
            fcntl.ioctl(listener, _ADD_FD, struct.pack("QIIII", *swap))
