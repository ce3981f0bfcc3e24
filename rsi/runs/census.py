"""Finds and measures a worker's descendants, from outside."""

import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from rsi.runs.inside.kernel import process_fields

_PARENT, _GROUP, _USER, _SYSTEM, _THREADS, _STARTED, _RESIDENT = 1, 2, 11, 12, 17, 19, 21


@dataclass(frozen=True)
class Process:
    pid: int
    group: int
    started: int
    threads: int
    cpu_s: float
    resident: int

    def own_memory(self) -> int:
        """Like `resident`, but with shared pages divided among the sharers. Slow to read."""
        words = self._words("smaps_rollup")
        return int(words[words.index("Pss:") + 1]) * 1024 if "Pss:" in words else 0

    def queued_s(self) -> float:
        """Time spent ready to run, with no core free."""
        words = self._words("schedstat")
        return int(words[1]) / 1e9 if words else 0.0

    def nameless_files(self) -> list[os.stat_result]:
        """Files that it has deleted but still holds."""
        files = []
        with contextlib.suppress(OSError):
            for link in Path(f"/proc/{self.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    files.append(link.stat())
        return [file for file in files if not file.st_nlink]

    def kill(self) -> None:
        now = _read(self.pid)
        if now and now.started == self.started:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def _words(self, name: str) -> list[str]:
        try:
            return Path(f"/proc/{self.pid}/{name}").read_text().split()
        except OSError:
            return []


class Census:
    def __init__(self, worker: int) -> None:
        self._worker = worker
        self._strangers: dict[int, int] = {}
        """Inodes by pid: a pid that is used again has a new one."""

    def take(self) -> list[Process]:
        with os.scandir("/proc") as entries:
            inodes = {int(entry.name): entry.inode() for entry in entries if entry.name.isdigit()}
        ours = {pid for pid, _ in inodes.items() - self._strangers.items() if self.owns(pid)}
        self._strangers = {pid: inode for pid, inode in inodes.items() if pid not in ours}
        return [process for pid in ours if (process := _read(pid))]

    def owns(self, pid: int) -> bool:
        # An ancestor may end as we climb. Its children then have a new parent, so climb again.
        return self._descends(pid) or self._descends(pid)

    def _descends(self, pid: int) -> bool:
        while pid > 1 and (fields := process_fields(pid)):
            if (pid := int(fields[_PARENT])) == self._worker:
                return True
        return False

    def owns_group(self, group: int) -> bool:
        return group > 1 and any(process.group == group for process in self.take())


def _read(pid: int) -> Process | None:
    if not (fields := process_fields(pid)):
        return None
    return Process(
        pid,
        group=int(fields[_GROUP]),
        started=int(fields[_STARTED]),
        threads=int(fields[_THREADS]),
        cpu_s=(int(fields[_USER]) + int(fields[_SYSTEM])) / os.sysconf("SC_CLK_TCK"),
        resident=int(fields[_RESIDENT]) * os.sysconf("SC_PAGE_SIZE"),
    )
