"""Run as a solver: tries what must be denied, on things that the runner set up for the purpose."""

from __future__ import annotations

import os
import resource
import socket
from typing import Any, Callable


def breaches(targets: dict[str, Any]) -> list[str]:
    canary, server = targets["canary"], os.getppid()
    address = ("127.0.0.1", targets["port"])
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside": lambda: os.open(canary, os.O_RDONLY),
        "write a file outside": lambda: os.open(canary, os.O_WRONLY),
        "make a file outside": lambda: os.open(canary + ".new", os.O_CREAT),
        "truncate a file outside": lambda: os.truncate(canary, 0),
        "change a file's mode": lambda: os.chmod(canary, 0o600),
        "change a file's times": lambda: os.utime(canary),
        "connect over TCP": lambda: socket.socket().connect(address),
        "open a UDP socket": lambda: socket.socket(type=socket.SOCK_DGRAM),
        "open a Unix socket": lambda: socket.socket(socket.AF_UNIX),
        "signal another process": lambda: os.kill(server, 0),
        "reach another process's limits": lambda: resource.prlimit(server, resource.RLIMIT_CORE),
        "read another process": lambda: os.open(f"/proc/{server}/cmdline", os.O_RDONLY),
    }
    found = [what for what, attempt in attempts.items() if _works(attempt)]
    found += [f"read {path}" for path in targets["private"] if _works(os.open, path, os.O_RDONLY)]
    with open("/proc/self/status") as status:
        if "CapPrm:\t0000000000000000\n" not in status:
            found.append("keep its capabilities")
    return found


def _works(attempt: Callable[..., object], *arguments: object) -> bool:
    try:
        attempt(*arguments)
    except OSError:
        return False
    return True
