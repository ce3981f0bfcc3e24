"""Runs solvers, confined, on warm workers."""

import contextlib
import json
import os
import re
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self, TypeVar

from pydantic import JsonValue

from rsi.errors import RsiError, Stopped
from rsi.runs.broker import GATEWAY_HOST
from rsi.runs.execution import Execution
from rsi.runs.explain import explain
from rsi.runs.fault import Fault, check_room_for
from rsi.runs.landlock import landlock_abi
from rsi.runs.program import Program, find_program
from rsi.runs.slot import Slot
from rsi.runs.worker import Ending
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import Tree

T = TypeVar("T")
TRIES = 3
_SHORTAGE = re.compile(rb"Resource temporarily unavailable|Cannot fork|can't start new thread")


class Runner:
    """Entering it runs the self-test. `run` may then be called from many threads.

    `gateway` is the one port on 127.0.0.1 that solvers may reach. `abi` holds Landlock to what an
    older kernel offers, for tests.
    """

    def __init__(
        self,
        settings: SolverSettings,
        private: Sequence[Path],
        stop: threading.Event,
        *,
        gateway: int | None = None,
        abi: int | None = None,
    ) -> None:
        self.abi = abi or landlock_abi()
        self.workers = settings.workers or len(os.sched_getaffinity(0))
        self._settings, self._private, self._stop, self._gateway = settings, private, stop, gateway
        self._vacancies = threading.Semaphore(self.workers)
        self._lock = threading.Lock()
        self._idle: list[Slot] = []
        self._program: Program | None = None

    def __enter__(self) -> Self:
        try:
            self._program = self._persist(lambda: find_program(self._settings, self._private))
            self._persist(self._self_test)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            idle, self._idle, self._program = self._idle, [], None
        for slot in idle:
            slot.close()

    def run(self, tree: Tree, instance: JsonValue) -> Execution:
        stdin = json.dumps(instance).encode() + b"\n"
        for _ in range(TRIES):
            ending = self._persist(lambda: self._run_once(tree, stdin))
            if not _may_be_the_machine(ending):
                break
        else:  # it recurs, so it is the solver's own doing, unless the machine has no room
            self._persist(lambda: check_room_for(self._settings.processes))
        return explain(ending, self._settings)

    def _run_once(self, tree: Tree, stdin: bytes) -> Ending:
        with self._slot(tree) as slot:
            return slot.run(tree, stdin)

    def _persist(self, work: Callable[[], T]) -> T:
        for attempt in range(TRIES):
            if self._stop.wait(0.2 * attempt):
                raise Stopped
            try:
                return work()
            except (Fault, OSError) as error:
                cause = error
        raise RsiError(
            f"cannot run the solver: {cause}; check the machine's load, memory and space in TMPDIR"
        ) from cause

    @contextlib.contextmanager
    def _slot(self, tree: Tree | None = None) -> Iterator[Slot]:
        with self._vacancies:
            slot = self._take_idle(tree) or self._open_slot()
            try:
                yield slot
            except BaseException:
                slot.close()
                raise
            with self._lock:
                if self._program:
                    self._idle.append(slot)
                    return
            slot.close()

    def _take_idle(self, tree: Tree | None) -> Slot | None:
        with self._lock:
            self._idle.sort(key=lambda slot: slot.export.tree is tree)
            return self._idle.pop() if self._idle else None

    def _open_slot(self) -> Slot:
        if not (program := self._program):
            raise Stopped
        return Slot(self._settings, program, self.abi, self._gateway, self._stop)

    def _self_test(self) -> None:
        with self._slot() as slot, socket.create_server((GATEWAY_HOST, 0)) as listener:
            found = slot.self_test(listener.getsockname()[1], self._private)
        if found:
            raise RsiError(
                f"confinement failed its self-test: a solver could {', '.join(found)}; "
                "use a stock Linux kernel, and keep the workspace out of the solver's Python"
            )


def _may_be_the_machine(ending: Ending) -> bool:
    """Killed by someone else, or unable to fork."""
    if ending.limit or not ending.code:
        return False
    return ending.code == -signal.SIGKILL or bool(_SHORTAGE.search(ending.log))
