"""Runs solvers, confined, on warm workers."""

import contextlib
import errno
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
from rsi.runs.export import Export
from rsi.runs.fault import Fault
from rsi.runs.folders import INSIDE_PACKAGE, worker_folder
from rsi.runs.landlock import landlock_abi
from rsi.runs.limits import MB, Meter, rlimits
from rsi.runs.program import Program, find_program
from rsi.runs.worker import PATIENCE_S, Confinement, Ending, Worker
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import Tree

T = TypeVar("T")
TRIES = 3
_PASSING_ERRORS = (errno.ETXTBSY, errno.EAGAIN, errno.ENOMEM, errno.ENFILE)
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
        self._idle: list[_Slot] = []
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
    def _slot(self, tree: Tree | None = None) -> Iterator["_Slot"]:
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

    def _take_idle(self, tree: Tree | None) -> "_Slot | None":
        with self._lock:
            self._idle.sort(key=lambda slot: slot.export.tree is tree)
            return self._idle.pop() if self._idle else None

    def _open_slot(self) -> "_Slot":
        if not (program := self._program):
            raise Stopped
        return _Slot(self._settings, program, self.abi, self._gateway, self._stop)

    def _self_test(self) -> None:
        with self._slot() as slot, socket.create_server((GATEWAY_HOST, 0)) as listener:
            found = slot.self_test(listener.getsockname()[1], self._private)
        if found:
            raise RsiError(
                f"confinement failed its self-test: a solver could {', '.join(found)}; "
                "use a stock Linux kernel, and keep the workspace out of the solver's Python"
            )


class _Slot:
    """A worker, with its copy of the solver."""

    def __init__(
        self,
        settings: SolverSettings,
        program: Program,
        abi: int,
        gateway: int | None,
        stop: threading.Event,
    ) -> None:
        self._settings, self._command = settings, program.command
        with contextlib.ExitStack() as stack:
            self._folder = stack.enter_context(worker_folder())
            self.export = Export(self._folder)
            confinement = Confinement(
                abi,
                program.grants,
                writable=[self.export.scratch],
                env=_environment(self._folder, program, gateway),
                network="gateway" if gateway else "none",
                gateway=gateway,
                rlimits=rlimits(settings),
                output_bytes=int(settings.output_mb * MB),
            )
            self._worker = Worker(
                program.python, self._folder, confinement, stop, preload=not program.command
            )
            stack.callback(self._worker.close)
            self.close = stack.pop_all().close

    def run(self, tree: Tree, stdin: bytes) -> Ending:
        self.export.prepare(tree)
        meter = Meter(self._settings, self.export)
        if self._command:
            ending = self._worker.run({"command": self._command}, stdin, "al", meter)
        else:
            entry = {"entry": self._settings.entry, "root": str(self.export.root)}
            ending = self._worker.run(entry, stdin, "lla", meter)
        ending.limit = ending.limit or meter.afterwards(ending)
        ending.cpu_s = max(ending.cpu_s, meter.cpu_s)
        if ending.unstarted in _PASSING_ERRORS:
            raise Fault(os.strerror(ending.unstarted))
        if (ending.code or ending.log) and ending.limit != "scratch":
            self._check_disk()
        return ending

    def self_test(self, port: int, private: Sequence[Path]) -> list[str]:
        canary = self._folder / "canary"
        canary.touch()
        paths = [os.path.realpath(path) for path in private]
        ending = self._worker.run(
            {"entry": "selftest.py:breaches", "root": str(self._folder / "lib" / INSIDE_PACKAGE)},
            json.dumps({"canary": str(canary), "port": port, "private": paths}).encode(),
            "lla",
            lambda seconds, _: "timeout" if seconds > PATIENCE_S else None,
        )
        if ending.code or ending.limit:
            why = ending.limit or ending.answer.decode(errors="replace") or f"status {ending.code}"
            raise Fault(f"the self-test did not finish ({why})")
        found: list[str] = json.loads(ending.answer)
        return found

    def _check_disk(self) -> None:
        disk = os.statvfs(self._folder)
        if disk.f_blocks and (
            disk.f_bavail * disk.f_frsize < MB or disk.f_favail < 1 < disk.f_files
        ):
            raise Fault("the disk is full")


def _may_be_the_machine(ending: Ending) -> bool:
    """Killed by someone else, or unable to fork. It is the solver's own doing if it recurs."""
    if ending.limit or not ending.code:
        return False
    return ending.code == -signal.SIGKILL or bool(_SHORTAGE.search(ending.log))


def _environment(folder: Path, program: Program, gateway: int | None) -> dict[str, str]:
    env = {
        "PATH": program.search_path,
        "HOME": str(folder / "scratch"),
        "TMPDIR": str(folder / "scratch"),
        "LANG": "C.UTF-8",
        "PYTHONPATH": str(folder / "lib"),
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
        **{f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")},
    }
    return env | ({"RSI_GATEWAY": f"http://{GATEWAY_HOST}:{gateway}"} if gateway else {})
