"""Holds a solver's whole process tree to its settings."""

import math
import os
import resource
import signal
import time
from collections.abc import Sequence

from rsi.runs.census import Process
from rsi.runs.execution import Ending
from rsi.runs.export import Export
from rsi.runs.fault import Fault
from rsi.runs.visit import Visit
from rsi.settings.solver import SolverSettings

MB = 2**20
THREADS_PER_PROCESS = 16
RESERVED_MB = 1024
"""Room for what programs reserve and never touch, such as threads' stacks."""
LONGEST_STRETCH = 10
"""How many time-outs long a run may grow while it waits for a core."""


def rlimits(settings: SolverSettings) -> dict[int, int]:
    """Backstops for each process, which hold between one look and the next."""
    cpu_s = (settings.timeout_s + 1) * LONGEST_STRETCH * (os.cpu_count() or 1)
    return {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: math.ceil(cpu_s),
        resource.RLIMIT_DATA: (settings.memory_mb + RESERVED_MB) * MB,
        resource.RLIMIT_FSIZE: int(settings.scratch_mb * MB) + 1,
    }


class Meter:
    """The referee of one run."""

    def __init__(
        self, settings: SolverSettings, export: Export, visit: Visit | None = None
    ) -> None:
        self._settings, self._export, self._visit = settings, export, visit
        self._cpu_s: dict[tuple[int, int], float] = {}
        self._queues: dict[tuple[int, int], float] = {}
        self._queued_s = 0.0
        self._next_weighing = 0.0

    @property
    def cpu_s(self) -> float:
        """CPU time seen so far. The kernel forgets that of children whom nobody waits for."""
        return sum(self._cpu_s.values())

    def __call__(self, seconds: float, living: Sequence[Process]) -> str | None:
        if self._visit:
            self._visit.check()
            seconds -= self._visit.waited_s
        self._cpu_s.update({(process.pid, process.started): process.cpu_s for process in living})
        most = self._settings.processes
        if len(living) > most or sum(p.threads for p in living) > most * THREADS_PER_PROCESS:
            return "processes"
        memory = self._settings.memory_mb * MB
        if sum(p.resident for p in living) > memory < sum(p.own_memory() for p in living):
            return "memory"
        if time.monotonic() >= self._next_weighing:
            began = time.thread_time()
            if self._scratch_is_full(living):
                return "scratch"
            pause_s = min(1, 0.03 + 10 * (time.thread_time() - began))
            self._next_weighing = time.monotonic() + pause_s
        return "timeout" if self._is_late(seconds, living) else None

    def afterwards(self, ending: Ending) -> str | None:
        """A limit that was passed between two looks."""
        if ending.peak > self._settings.memory_mb * MB:
            return "memory"
        if ending.code == -signal.SIGXFSZ or self._scratch_is_full([]):
            return "scratch"
        return None

    def _scratch_is_full(self, living: Sequence[Process]) -> bool:
        most = int(self._settings.scratch_mb * MB)
        nameless = {
            file.st_ino: file.st_size
            for process in living
            for file in process.nameless_files()
            if file.st_dev == self._export.scratch.stat().st_dev
        }
        return sum(nameless.values()) + self._export.scratch_bytes(most) > most

    def _is_late(self, seconds: float, living: Sequence[Process]) -> bool:
        """Time that a busy machine took from the solver is given back."""
        timeout_s = self._settings.timeout_s
        self._count_queueing(living)
        # Waiting for a model is free, but what is computed meanwhile is not.
        if seconds < timeout_s and not (self._visit and self._visit.waited_s):
            return False
        if living and max(self.cpu_s, seconds - self._queued_s) >= timeout_s:
            return True
        if seconds > (timeout_s + 1) * LONGEST_STRETCH:
            raise Fault("the machine is too busy to give a run its time")
        return False

    def _count_queueing(self, living: Sequence[Process]) -> None:
        """At each look, since a process takes its count with it when it ends."""
        queues = {(process.pid, process.started): process.queued_s() for process in living}
        waits = (queued_s - self._queues.get(key, 0) for key, queued_s in queues.items())
        self._queued_s += max([0, *waits])
        self._queues = queues
