"""What a service says to systemd, and is handed by it: sd_notify(3) and credentials."""

import os
import re
import socket
import time
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path

from rsi.errors import UsageError
from rsi.text import one_line

_MICRO = 10**6


class Supervisor:
    """Outside a unit it does nothing."""

    def __init__(self, environ: MutableMapping[str, str]) -> None:
        # Taken out, so that nothing we start can speak in our name.
        self._address = re.sub("^@", "\0", environ.pop("NOTIFY_SOCKET", ""))
        watchdog_us = int(environ.pop("WATCHDOG_USEC", 0))
        ours = environ.pop("WATCHDOG_PID", None) in (None, str(os.getpid()))
        self._watchdog_s = watchdog_us / _MICRO if ours else 0
        self._fed = 0.0

    def ready(self) -> None:
        self._send("READY=1")

    def status(self, line: str) -> None:
        self._send(f"STATUS={one_line(line, 300)}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def progress(self) -> None:
        if self._watchdog_s and time.monotonic() - self._fed > min(self._watchdog_s / 4, 30):
            self._fed = time.monotonic()
            self._send("WATCHDOG=1")

    @contextmanager
    def allowing(self, silence_s: float) -> Iterator[None]:
        """Widen the watchdog, for work in which one step may rightly take this long."""
        self._set_watchdog(self._watchdog_s + silence_s)
        try:
            yield
        finally:
            self._set_watchdog(self._watchdog_s)

    def _set_watchdog(self, seconds: float) -> None:
        if self._watchdog_s:
            self._send(f"WATCHDOG_USEC={round(seconds * _MICRO)}")

    def _send(self, message: str) -> None:
        if not self._address:
            return
        # As with sd_notify, a manager that does not listen is no reason to stop.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(1)
            manager.sendto(message.encode(), self._address)


def load_credentials(environ: MutableMapping[str, str]) -> None:
    """Each of the unit's credentials becomes the variable that it is named after."""
    folder = environ.get("CREDENTIALS_DIRECTORY")
    for path in Path(folder).iterdir() if folder else ():
        if path.name.isidentifier():
            try:
                environ[path.name] = path.read_text(encoding="utf-8-sig").strip()
            except ValueError:
                raise UsageError(
                    f"the credential {path.name} is not UTF-8 text; save the key alone, as UTF-8"
                ) from None
