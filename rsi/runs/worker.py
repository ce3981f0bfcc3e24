"""The loop's end of a fork server: it starts one confined program at a time."""

import contextlib
import json
import os
import select
import socket
import subprocess
import time
from pathlib import Path
from threading import Event
from typing import Any

from rsi.errors import Stopped
from rsi.runs.bpf import compile_filter
from rsi.runs.broker import Broker
from rsi.runs.census import Census
from rsi.runs.confinement import Confinement
from rsi.runs.execution import Ending
from rsi.runs.fault import Fault
from rsi.runs.folders import INSIDE_PACKAGE
from rsi.runs.inside.child import Launch
from rsi.runs.inside.kernel import receive, send
from rsi.runs.landlock import READ, WRITE, Grant, make_ruleset
from rsi.runs.seccomp import policy
from rsi.runs.syscalls import architecture
from rsi.runs.watch import LOOK_EVERY_S, PATIENCE_S, Leash, Referee, Watch

RUNS_PER_RULESET = 50
"""Each run adds a rule for its own /proc entry."""


class Worker:
    def __init__(
        self, python: Path, folder: Path, confinement: Confinement, stop: Event, *, preload: bool
    ) -> None:
        self._confinement, self._stop = confinement, stop
        self._folder = folder
        self._runs = 0
        self._ruleset: int | None = None
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = self._spawn(python, theirs.fileno(), preload)
        census = Census(self._process.pid)
        broker = Broker(architecture().numbers, census, confinement.writable, confinement.gateway)
        self._leash = Leash(self._control, census, broker, confinement, stop)
        try:
            self._await_ready()
        except BaseException:
            self._process.kill()
            self.close()
            raise

    def run(self, program: dict[str, Any], stdin: bytes, streams: str, referee: Referee) -> Ending:
        """`streams` says where descriptors 1, 2 and so on lead: a for the answer, l for the log."""
        self._leash.broker.connections_left = self._confinement.connections
        with contextlib.ExitStack() as held:
            with contextlib.ExitStack() as sent:
                pipes = {name: _pipe(held, sent) for name in "al"}
                fds = [self._fresh_ruleset(), _memory_file(stdin, sent)]
                send(self._control, program, fds + [pipes[name][1] for name in streams])
            return Watch(self._leash, pipes["a"][0], pipes["l"][0], referee, held).until_the_end()

    def close(self) -> None:
        """The server kills what is running, removes its folder, and exits."""
        self._control.close()
        try:
            self._process.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._ruleset is not None:
            os.close(self._ruleset)

    def _spawn(self, python: Path, channel: int, preload: bool) -> subprocess.Popen[bytes]:
        confinement, machine = self._confinement, architecture()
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
        events.register(self._control, select.POLLIN)
        deadline = time.monotonic() + PATIENCE_S
        with (self._folder / "server.log").open(errors="replace") as log:
            while not events.poll(LOOK_EVERY_S * 1000):
                if self._stop.is_set():
                    raise Stopped
                if time.monotonic() > deadline:
                    raise Fault(f"a worker did not start in {PATIENCE_S} s")
            try:
                receive(self._control)
            except EOFError:
                last_line = log.read().strip().rpartition("\n")[2]
                raise Fault(f"a worker could not start ({last_line or 'it died'})") from None

    def _fresh_ruleset(self) -> int:
        if self._ruleset is None or self._runs % RUNS_PER_RULESET == 0:
            grants = [
                *self._confinement.grants,
                *(Grant(str(self._folder / name), READ) for name in ("lib", "tree")),
                *(Grant(str(folder), WRITE) for folder in self._confinement.writable),
            ]
            stale, self._ruleset = self._ruleset, make_ruleset(grants, self._confinement.abi)
            if stale is not None:
                os.close(stale)
        self._runs += 1
        return self._ruleset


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
