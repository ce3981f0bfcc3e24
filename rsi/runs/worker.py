"""The loop's end of a fork server: it starts one confined program at a time, and watches it."""

import contextlib
import json
import os
import select
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

from rsi.errors import Stopped
from rsi.runs.bpf import compile_filter
from rsi.runs.broker import Broker
from rsi.runs.census import Census, Process
from rsi.runs.execution import Ending
from rsi.runs.fault import Fault
from rsi.runs.folders import INSIDE_PACKAGE
from rsi.runs.inside.child import Launch
from rsi.runs.inside.kernel import receive, send
from rsi.runs.landlock import READ, WRITE, Grant, make_ruleset
from rsi.runs.seccomp import Network, policy
from rsi.runs.syscalls import architecture

LOG_BYTES = 16_000
LOOK_EVERY_S = 0.02
GATEWAY_LOOK_EVERY_S = 0.1
"""Such runs are long, and many at once."""
PATIENCE_S = 60
RUNS_PER_RULESET = 50
"""Each run adds a rule for its own /proc entry."""

Referee = Callable[[float, Sequence[Process]], str | None]
"""Given the seconds gone and the living processes, names the limit that they have passed."""


@dataclass(frozen=True)
class Confinement:
    abi: int
    grants: Sequence[Grant]
    writable: Sequence[Path]
    """The first is the working folder."""
    env: Mapping[str, str]
    network: Network = "none"
    gateway: int | None = None
    connections: int = 0
    """To the gateway, in one run. Each takes a thread and a descriptor of the loop's."""
    rlimits: Mapping[int, int] = field(default_factory=dict)
    output_bytes: int | None = None
    """None for an agent, whose use of the machine is not metered."""


class Worker:
    def __init__(
        self, python: Path, folder: Path, confinement: Confinement, stop: Event, *, preload: bool
    ) -> None:
        self.confinement, self.stop = confinement, stop
        self._folder = folder
        self._runs = 0
        self._ruleset: int | None = None
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = self._spawn(python, theirs.fileno(), preload)
        self.census = Census(self._process.pid)
        numbers = architecture().numbers
        self.broker = Broker(numbers, self.census, confinement.writable, confinement.gateway)
        try:
            self._await_ready()
        except BaseException:
            self._process.kill()
            self.close()
            raise

    def run(self, program: dict[str, Any], stdin: bytes, streams: str, referee: Referee) -> Ending:
        """`streams` says where descriptors 1, 2 and so on lead: a for the answer, l for the log."""
        self.broker.connections_left = self.confinement.connections
        with contextlib.ExitStack() as held:
            with contextlib.ExitStack() as sent:
                pipes = {name: _pipe(held, sent) for name in "al"}
                fds = [self._fresh_ruleset(), _memory_file(stdin, sent)]
                send(self.control, program, fds + [pipes[name][1] for name in streams])
            return _Watch(self, pipes["a"][0], pipes["l"][0], referee, held).until_the_end()

    def close(self) -> None:
        """The server kills what is running, removes its folder, and exits."""
        self.control.close()
        try:
            self._process.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._ruleset is not None:
            os.close(self._ruleset)

    def _spawn(self, python: Path, channel: int, preload: bool) -> subprocess.Popen[bytes]:
        confinement, machine = self.confinement, architecture()
        metered = confinement.output_bytes is not None
        rules = policy(confinement.abi, confinement.network, metered=metered)
        launch = Launch(
            cwd=str(confinement.writable[0]),
            env=dict(confinement.env),
            rlimits=list(confinement.rlimits.items()),
            filter=compile_filter(rules, machine).hex(),
            calls=machine.numbers,
            preload=preload,
            online=confinement.gateway is not None,
        )
        start = f"from {INSIDE_PACKAGE}.server import main; main()"
        lib = self._folder / "lib"
        with contextlib.ExitStack() as stack:
            return subprocess.Popen(
                [python, "-sBu", "-c", start, str(channel), self._folder],
                stdin=_memory_file(json.dumps(launch._asdict()).encode(), stack),
                stdout=subprocess.DEVNULL,
                stderr=stack.enter_context((self._folder / "server.log").open("wb")),
                cwd=lib,
                env={**(confinement.env if metered else {}), "PYTHONPATH": str(lib)},
                pass_fds=[channel],
                start_new_session=True,
            )

    def _await_ready(self) -> None:
        events = select.poll()
        events.register(self.control, select.POLLIN)
        deadline = time.monotonic() + PATIENCE_S
        with (self._folder / "server.log").open(errors="replace") as log:
            while not events.poll(LOOK_EVERY_S * 1000):
                if self.stop.is_set():
                    raise Stopped
                if time.monotonic() > deadline:
                    raise Fault(f"a worker did not start in {PATIENCE_S} s")
            try:
                receive(self.control)
            except EOFError:
                last_line = log.read().strip().rpartition("\n")[2]
                raise Fault(f"a worker could not start ({last_line or 'it died'})") from None

    def _fresh_ruleset(self) -> int:
        if self._ruleset is None or self._runs % RUNS_PER_RULESET == 0:
            grants = [
                *self.confinement.grants,
                *(Grant(str(self._folder / name), READ) for name in ("lib", "tree")),
                *(Grant(str(folder), WRITE) for folder in self.confinement.writable),
            ]
            stale, self._ruleset = self._ruleset, make_ruleset(grants, self.confinement.abi)
            if stale is not None:
                os.close(stale)
        self._runs += 1
        return self._ruleset


class _Watch:
    """One run: reads its output, answers its calls, and has it killed when it passes a limit."""

    def __init__(
        self, worker: Worker, answer: int, log: int, referee: Referee, held: contextlib.ExitStack
    ) -> None:
        self._worker, self._referee, self._held = worker, referee, held
        self._answer, self._pipes = answer, {answer, log}
        self._ending = Ending()
        self._over = False
        self._printed = 0
        self._living: Sequence[Process] = ()
        self._began = time.monotonic()
        self._pause_s = GATEWAY_LOOK_EVERY_S if worker.confinement.gateway else LOOK_EVERY_S
        self._next_look = self._began + self._pause_s
        self._give_up = float("inf")
        self._events = select.poll()
        for fd in (*self._pipes, worker.control.fileno()):
            self._events.register(fd, select.POLLIN)

    def until_the_end(self) -> Ending:
        while not self._over:
            for fd, event in self._events.poll(max(0, self._next_look - time.monotonic()) * 1000):
                if fd in self._pipes:
                    self._read(fd)
                elif fd == self._worker.control.fileno():
                    self._hear()
                elif event & select.POLLIN and not self._ending.limit:
                    self._worker.broker.answer(fd)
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
        most = self._worker.confinement.output_bytes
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
            message, fds = receive(self._worker.control)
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
        if self._worker.stop.is_set():
            raise Stopped
        now = time.monotonic()
        if now > self._give_up:
            raise Fault("a run could not be killed")
        if not self._ending.limit:
            self._living = self._worker.census.take()
            if limit := self._referee(now - self._began, self._living):
                self._kill(limit)
        self._next_look = time.monotonic() + self._pause_s

    def _kill(self, limit: str) -> None:
        if not self._ending.limit:
            self._ending.limit = limit
            self._give_up = time.monotonic() + PATIENCE_S
            send(self._worker.control, {})


def _pipe(held: contextlib.ExitStack, sent: contextlib.ExitStack) -> tuple[int, int]:
    ours, theirs = os.pipe()
    held.callback(os.close, ours)
    sent.callback(os.close, theirs)
    os.set_blocking(ours, False)
    return ours, theirs


def _memory_file(data: bytes, stack: contextlib.ExitStack) -> int:
    file = stack.enter_context(os.fdopen(os.memfd_create("stdin"), "w+b"))
    file.write(data)
    file.seek(0)
    return file.fileno()
