"""Work done in a fork of the daemon.

Whatever it loads, leaks or breaks ends with its process: task code, the report's libraries, a
grader that hangs. That is what lets the daemon run for months.
"""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Lock
from typing import TypeVar, cast

import structlog

from rsi.errors import RsiError, Stopped
from rsi.loop.control import POLL_S, Control
from rsi.runs.inside.kernel import syscall
from rsi.runs.syscalls import architecture

log = structlog.get_logger()

T = TypeVar("T")
GRACE_S = 10
"""From a stop to a kill. Runs and calls end long before; only task code can outstay it."""

_BEAT_EVERY_S = 0.5
_SET_PARENT_DEATH_SIGNAL = 1


def run_apart(
    work: Callable[[], T],
    control: Control,
    patience_s: float,
    *,
    halted: Callable[[], bool] = lambda: False,
    grace_s: float = GRACE_S,
) -> T:
    """What `work` returns, or else Stopped or an RsiError.

    The work shows progress through its copy of `control`, and is killed if it shows none for long.
    """
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(work, control, theirs, os.getpid()))
    with closing(ours):
        with closing(theirs):
            process.start()
        try:
            result = _await_result(process, ours, control, patience_s, halted, grace_s)
            process.join(GRACE_S)
        finally:
            process.kill()
            process.join()
            process.close()
    if isinstance(result, Exception):
        raise result
    return cast(T, result)


def _await_result(
    process: BaseProcess,
    pipe: Connection,
    control: Control,
    patience_s: float,
    halted: Callable[[], bool],
    grace_s: float,
) -> object:
    heard, stopped = time.monotonic(), None
    while process.is_alive() or pipe.poll():
        if pipe.poll(POLL_S):
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                break
            if message:
                return message[0]
            heard = time.monotonic()
            control.on_progress()
        if stopped is None and (control.interrupted or halted()):
            stopped = time.monotonic()
            process.terminate()
        if stopped and time.monotonic() - stopped > grace_s:
            raise Stopped
        if time.monotonic() - heard > patience_s:
            raise RsiError(f"no progress in {patience_s:.0f} s; look for task code that hangs")
    process.join(GRACE_S)
    raise RsiError(
        f"the process at work ended with status {process.exitcode}; "
        "check the machine's memory, and any native code that the tasks call"
    )


def _work(work: Callable[[], object], control: Control, pipe: Connection, daemon: int) -> None:
    """Sends () for progress, and at the end a tuple of the result."""
    syscall(architecture().numbers["prctl"], _SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != daemon:
        return
    sending, last_beat = Lock(), 0.0

    def interrupt(*_: object) -> None:
        control.interrupted = True

    def beat() -> None:
        nonlocal last_beat
        with sending:
            if time.monotonic() - last_beat > _BEAT_EVERY_S:
                last_beat = time.monotonic()
                pipe.send(())

    # A signal to the whole group arrives twice, since the daemon passes it on.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    control.on_progress = beat
    result = _result_of(work)
    with sending:
        pipe.send((result,))


def _result_of(work: Callable[[], object]) -> object:
    try:
        return work()
    except Stopped:
        return Stopped()
    except (RsiError, OSError) as error:
        return RsiError(explained(error))
    except Exception as error:
        log.exception("rsi met an error that it does not know")
        return RsiError(f"{type(error).__name__}: {error}; the log has the traceback to report")


def explained(error: RsiError | OSError) -> str:
    advice = "; check permissions and the free disk space" if isinstance(error, OSError) else ""
    return f"{error}{advice}"
