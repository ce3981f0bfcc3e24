"""Runs an external coding agent: with its network, but away from all that is private."""

import contextlib
import os
import resource
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from rsi.errors import RsiError, Stopped, UsageError
from rsi.runs.access import agent_grants
from rsi.runs.confinement import Confinement
from rsi.runs.fault import Fault
from rsi.runs.folders import worker_folder
from rsi.runs.landlock import landlock_abi
from rsi.runs.program import SYSTEM_PATH, Python
from rsi.runs.watch import time_limit
from rsi.runs.worker import Worker


@dataclass(frozen=True)
class AgentExit:
    status: int
    """The exit code, or minus the signal that ended it."""
    timed_out: bool
    output: str
    """The end of its stdout and stderr."""
    seconds: float


def run_agent(
    command: Sequence[str],
    folder: Path,
    stdin: str,
    *,
    env: Mapping[str, str],
    private: Sequence[Path],
    timeout_s: float,
    stop: Event,
) -> AgentExit:
    """`env` is its whole environment, but for TMPDIR, which names a folder of its own."""
    if stop.is_set():
        raise Stopped
    abi, python = landlock_abi(), Python(Path(sys.executable), [sys.prefix, sys.base_prefix], [])
    command = [_find(command[0], env), *command[1:]]
    # The agent's script, and the Python that runs it, may well be kept in the workspace.
    named = [Path(word) for word in command if word.startswith("/") and os.path.isfile(word)]  # noqa: PTH113
    try:
        with worker_folder() as own:
            confinement = Confinement(
                abi,
                agent_grants(named + python.files, private),
                writable=[folder.resolve(), own / "scratch"],
                env={"PATH": SYSTEM_PATH, **env, "TMPDIR": str(own / "scratch")},
                network="open",
                rlimits={resource.RLIMIT_CORE: 0},
            )
            worker = Worker(python.executable, own, confinement, stop, preload=False)
            with contextlib.closing(worker):
                told = stdin.encode(errors="replace")
                ending = worker.run({"command": command}, told, "ll", time_limit(timeout_s))
    except (Fault, OSError) as error:
        raise RsiError(
            f"cannot run {command[0]}: {error}; check the machine's memory and space in TMPDIR"
        ) from error
    if ending.unstarted:
        raise UsageError(
            f"cannot start {command[0]} ({os.strerror(ending.unstarted)}); check [proposer] "
            "command, and that the program is executable and begins with a working #! line"
        )
    output = ending.log.decode(errors="replace")
    return AgentExit(ending.code, ending.limit is not None, output, ending.wall_s)


def _find(program: str, env: Mapping[str, str]) -> str:
    if "/" in program:
        return program
    if not (found := shutil.which(program, path=env.get("PATH", SYSTEM_PATH))):
        raise UsageError(f"{program} is not on PATH; install it, or correct [proposer] command")
    return str(Path(found).absolute())
