"""Runs solvers, confined, on warm workers."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from pydantic import JsonValue

from rsi.errors import RsiError, Stopped
from rsi.runs.broker import GATEWAY_HOST
from rsi.runs.build import Builds, Built, build, build_limits
from rsi.runs.execution import Ending, Execution
from rsi.runs.explain import explain
from rsi.runs.fault import Fault, check_room_for, may_be_the_machine
from rsi.runs.landlock import landlock_abi
from rsi.runs.program import Program, find_program
from rsi.runs.slot import Slot
from rsi.runs.visit import Host, Visit
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import Tree

T = TypeVar("T")
TRIES = 3


class Runner:
    """Entering it runs the self-test. `run` may then be called from many threads.

    `gateway` is all that solvers may reach. `abi` holds Landlock to what an older kernel offers,
    for tests.
    """

    def __init__(
        self,
        settings: SolverSettings,
        private: Sequence[Path],
        stop: threading.Event,
        *,
        gateway: Host | None = None,
        abi: int | None = None,
    ) -> None:
        self.abi = abi or landlock_abi()
        self.workers = settings.workers_here
        self._settings, self._private, self._stop, self._gateway = settings, private, stop, gateway
        self._vacancies = threading.Semaphore(self.workers)
        self._lock = threading.Lock()
        self._idle: list[Slot] = []
        self._program: Program | None = None
        self._builds: Builds | None = None

    def __enter__(self) -> Self:
        try:
            self._program = self._persist(lambda: find_program(self._settings, self._private))
            self._persist(self._self_test)
            if self._settings.build:
                self._builds = self._open_builds()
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
        built = self._builds.of(tree) if self._builds else tree
        if isinstance(built, Execution):
            return built
        ending, visit = self._give_a_fair_try(lambda: self._run_once(built, instance))
        execution = explain(ending, self._settings)
        return replace(execution, usd=visit.usd, trace=visit.trace) if visit else execution

    def _give_a_fair_try(self, attempt: Callable[[], tuple[Ending, T]]) -> tuple[Ending, T]:
        for _ in range(TRIES):
            ending, result = self._persist(attempt)
            if not may_be_the_machine(ending):
                break
        else:  # it recurs, so it is the solver's own doing, unless the machine has no room
            self._persist(lambda: check_room_for(self._settings.processes))
        return ending, result

    def _run_once(self, tree: Tree, instance: JsonValue) -> tuple[Ending, Visit | None]:
        admit = self._gateway.admit if self._gateway else contextlib.nullcontext
        with admit() as visit, self._slot(tree) as slot:
            return slot.run(tree, instance, visit), visit

    def _open_builds(self) -> Builds:
        limits = build_limits(self._settings)
        program = self._persist(lambda: find_program(limits, self._private, "build"))

        def make(tree: Tree) -> Built:
            attempt = partial(build, tree, limits, program, self.abi, self._stop)
            return self._give_a_fair_try(attempt)[1]

        return Builds(make)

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
        port = self._gateway.port if self._gateway else None
        return Slot(self._settings, program, self.abi, port, self._stop)

    def _self_test(self) -> None:
        with self._slot() as slot, socket.create_server((GATEWAY_HOST, 0)) as listener:
            found = slot.self_test(listener.getsockname()[1], self._private)
        if found:
            raise RsiError(
                f"confinement failed its self-test: a solver could {', '.join(found)}; "
                "use a stock Linux kernel, and keep the workspace out of the solver's Python"
            )
