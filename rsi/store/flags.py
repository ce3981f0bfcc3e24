"""The operator's switches and steers. They are plain files, so setting one never waits."""

import difflib
import time
from enum import StrEnum
from pathlib import Path

from rsi.errors import UsageError
from rsi.store.files import write_atomically
from rsi.store.workspace import Workspace
from rsi.text import one_line, printable

MAX_STEER_CHARS = 10_000


class Flag(StrEnum):
    PAUSE = "PAUSE"
    STOP = "STOP"
    NO_SECOND_LOOK = "NO_SECOND_LOOK"
    NO_KEEP = "NO_KEEP"
    NO_LESSONS = "NO_LESSONS"

    @classmethod
    def nearest(cls, name: str) -> str:
        return difflib.get_close_matches(name.upper(), list(cls), 1, cutoff=0)[0]


HALTS = (Flag.STOP, Flag.PAUSE)
"""The flags under which no round starts. The others change the rules."""


class Flags:
    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.flags

    def __contains__(self, flag: Flag) -> bool:
        return (self._folder / flag).exists()

    def set(self, flag: Flag, why: str = "") -> None:
        write_atomically(self._folder / flag, why)

    def clear(self, flag: Flag) -> None:
        (self._folder / flag).unlink(missing_ok=True)

    def why(self, flag: Flag) -> str:
        path = self._folder / flag
        return path.read_text(encoding="utf-8", errors="replace").strip() if path.is_file() else ""

    def on(self) -> list[Flag]:
        return [flag for flag in Flag if flag in self]

    def misspelt(self) -> list[str]:
        """A line about each file that is no flag."""
        return [
            f"flags/{one_line(path.name)} is not a flag; "
            f"rename it to {Flag.nearest(path.name)}, or remove it"
            for path in sorted(self._folder.glob("[!.]*"))
            if path.name not in Flag.__members__
        ]

    def checked(self) -> list[Flag]:
        """A misspelt flag may have been meant to stop us, so no work goes on beside one."""
        if complaints := self.misspelt():
            raise UsageError(complaints[0])
        return self.on()

    def refuse_if_stopped(self) -> None:
        if Flag.STOP in self:
            raise UsageError("flags/STOP forbids runs; `rsi flag STOP off` first")


def leave_steer(workspace: Workspace, text: str) -> None:
    if not 0 < len(text.strip()) <= MAX_STEER_CHARS:
        raise UsageError(f"a steer is 1 to {MAX_STEER_CHARS:,} characters; this has {len(text):,}")
    write_atomically(workspace.steers / f"{time.time_ns()}.txt", printable(text.strip()))


def waiting_steers(workspace: Workspace) -> dict[Path, str]:
    """Oldest first."""
    paths = sorted(workspace.steers.glob("[0-9]*.txt"))
    return {path: path.read_text(encoding="utf-8") for path in paths}
