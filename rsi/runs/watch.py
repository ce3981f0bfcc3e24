"""Watches one run: reads its output, answers its calls, and has it killed past a limit."""

import contextlib
import os
import select
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Event

from rsi.errors import Stopped
from rsi.runs.broker import Broker
from rsi.runs.census import Census, Process
from rsi.runs.confinement import Confinement
from rsi.runs.execution import Ending
from rsi.runs.fault import Fault
from rsi.runs.inside.kernel import receive, send

LOG_BYTES = 16_000
LOOK_EVERY_S = 0.02
GATEWAY_LOOK_EVERY_S = 0.1
"""Such runs are long, and many at once."""
PATIENCE_S = 60

Referee = Callable[[float, Sequence[Process]], str | None]
"""Given the seconds gone and the living processes, names the limit that they have passed."""


def time_limit(most_s: float) -> Referee:
    return lambda seconds, _: "timeout" if seconds > most_s else None


@dataclass(frozen=True)
class Leash:
    """The loop's hold on a fork server, and on all that it starts."""

    control: socket.socket
    census: Census
    broker: Broker
    confinement: Confinement
    stop: Event


class Watch:
    def __init__(
        self, leash: Leash, answer: int, log: int, referee: Referee, held: contextlib.ExitStack
    ) -> None:
        self._leash, self._referee, self._held = leash, referee, held
        self._answer, self._pipes = answer, {answer, log}
        self._ending = Ending()
        self._over = False
        self._printed = 0
        self._living: Sequence[Process] = ()
        self._began = time.monotonic()
        self._pause_s = GATEWAY_LOOK_EVERY_S if leash.confinement.gateway else LOOK_EVERY_S
        self._next_look = self._began + self._pause_s
        self._give_up = float("inf")
        self._events = select.poll()
        for fd in (*self._pipes, leash.control.fileno()):
            self._events.register(fd, select.POLLIN)

    def until_the_end(self) -> Ending:
        while not self._over:
            for fd, event in self._events.poll(max(0, self._next_look - time.monotonic()) * 1000):
                if fd in self._pipes:
                    self._read(fd)
                elif fd == self._leash.control.fileno():
                    self._hear()
                elif event & select.POLLIN and not self._ending.limit:
                    self._leash.broker.answer(fd)
                else:
                    self._events.unregister(fd)
            if not self._over and time.monotonic() >= self._next_look:
                self._look()
        for fd in list(self._pipes):
            while self._read(fd):
                pass
        return self._ending

    def _read(self, fd: int) -> bool:
        try:
            data = os.read(fd, 2**16)
        except BlockingIOError:
            return False
        self._printed += len(data)
        most = self._leash.confinement.output_bytes
        if not data:
            self._events.unregister(fd)
            self._pipes.remove(fd)
        elif most is not None and self._printed > most:
            self._kill("output")
        elif fd == self._answer:
            self._ending.answer += data
        else:
            self._ending.log = (self._ending.log + data)[-LOG_BYTES:]
        return bool(data)

    def _hear(self) -> None:
        try:
            message, fds = receive(self._leash.control)
        except EOFError:
            for process in self._living:  # the kernel kills only the first process's group
                process.kill()
            raise Fault("a worker died") from None
        for fd in fds:
            os.set_inheritable(fd, False)
            self._held.callback(os.close, fd)
        ending = self._ending
        if "started" in message:
            if not fds:
                raise Fault("too many files are open")
            self._events.register(fds[0], select.POLLIN)
        elif "unconfined" in message:
            raise Fault(f"the kernel would not confine it: {message['unconfined']}")
        elif "unstarted" in message:
            ending.unstarted = message["unstarted"]
        else:
            ending.code, ending.cpu_s, ending.peak = (message[k] for k in ("code", "cpu_s", "peak"))
            ending.wall_s = time.monotonic() - self._began
            self._over = True

    def _look(self) -> None:
        if self._leash.stop.is_set():
            raise Stopped
        now = time.monotonic()
        if now > self._give_up:
            raise Fault("a run could not be killed")
        if not self._ending.limit:
            self._living = self._leash.census.take()
            if limit := self._referee(now - self._began, self._living):
                self._kill(limit)
        self._next_look = time.monotonic() + self._pause_s

    def _kill(self, limit: str) -> None:
        if not self._ending.limit:
            self._ending.limit = limit
            self._give_up = time.monotonic() + PATIENCE_S
            send(self._leash.control, {})
