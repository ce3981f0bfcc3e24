"""Turns the end of a run into an Execution, with one line on what went wrong and what mends it."""

import errno
import os
import re
import signal

from pydantic import JsonValue

from rsi.runs.answer import NoAnswer, read_answer
from rsi.runs.execution import Ending, Execution, Status
from rsi.runs.inside.entry import NOT_JSON
from rsi.runs.watch import LOG_BYTES
from rsi.settings.solver import SolverSettings

_LINE_LENGTH = 300
_OUT_OF_MEMORY = re.compile(r"MemoryError|bad_alloc|out of memory|memory allocation of \d+ bytes")
_RAISED = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)
NO_MODULE = re.compile(r"No module named '([^'\n]+)'")
_DENIED_PATH = re.compile(
    r"[Pp]ermission denied(?::|, \w+) '([^'\n]+)'"  # Python, Node
    r"|(?<![^\s'\"])([^\s'\"]*/[^\s'\":]+)['\"]?: (?:\[Errno 13\] )?[Pp]ermission denied"
)
_COMPILER_ERROR = re.compile(r"^.*(?:\berror\b[:\[]|undefined reference).*", re.MULTILINE)
_NO_LIBRARY = re.compile(r"(?<!\S)(\S+): cannot open shared object file")
_NO_GATEWAY = re.compile(r"KeyError: '(RSI_GATEWAY|RSI_MODEL|OPENAI_\w+)'|OPENAI_API_KEY")
_NO_NETWORK = re.compile(r"Network is unreachable|ENETUNREACH|failure in name resolution")


def explain(ending: Ending, settings: SolverSettings) -> Execution:
    printed = ending.answer.decode("utf-8-sig", errors="replace")
    log = stderr = ending.log.decode(errors="replace")
    if settings.command:
        log = (printed[-LOG_BYTES:] + stderr)[-LOG_BYTES:]
    answer: JsonValue = None
    failure = _failure(ending, printed, settings)
    if not failure and settings.command and settings.answer == "output":
        answer = f"{stderr}\n{printed}"
    elif not failure:
        try:
            answer = read_answer(printed)
        except NoAnswer as error:
            failure = "no-answer", _with_hint(str(error), log)
    status, why = failure or ("ok", "")
    return Execution(status, answer, why, log, ending.cpu_s, ending.wall_s)


def explain_build(ending: Ending, limits: SolverSettings) -> Execution | None:
    """None if it succeeded. A compiler's first error is the one to mend."""
    log = ending.log.decode(errors="replace")
    if ending.limit:
        why = _over(ending.limit, limits)[1].replace("timeout_s", "build_timeout_s")
    elif ending.unstarted and limits.build:
        why = _unstarted(limits.build[0], ending.unstarted, "build")
    elif not ending.code:
        return None
    elif first := _COMPILER_ERROR.search(log):
        why = _with_hint(_one_line(first[0]), log)
    else:
        why = _with_hint(_exit(ending.code, log.strip()), log)
    return failed_build(why, log)


def failed_build(why: str, log: str = "") -> Execution:
    return Execution("build", None, f"the build failed: {why}", log, cpu_s=0.0, wall_s=0.0)


def _failure(ending: Ending, printed: str, settings: SolverSettings) -> tuple[Status, str] | None:
    if ending.limit:
        return _over(ending.limit, settings)
    if ending.unstarted and settings.command:
        return "crash", _unstarted(settings.command[0], ending.unstarted, "command")
    if not ending.code:
        if printed or settings.command:
            return None
        return "no-answer", "it exited before its function returned"
    stderr = ending.log.decode(errors="replace").strip()
    raised = "" if settings.command else printed
    evidence = raised[:LOG_BYTES] or stderr
    if _OUT_OF_MEMORY.search(evidence):
        return _over("memory", settings)
    if raised and ending.code == NOT_JSON:
        return "no-answer", f"the answer is not JSON: {_one_line(raised)}"
    line = _one_line(raised) or _exit(ending.code, stderr)
    return "crash", _with_hint(line, evidence if _hint(evidence) else stderr)


def _over(limit: str, settings: SolverSettings) -> tuple[Status, str]:
    limits: list[tuple[Status, str, str]] = [
        ("timeout", "timeout_s", "it ran for more than {:g} s"),
        ("memory", "memory_mb", "it needed more than {} MB of memory"),
        ("processes", "processes", "it had more than {} processes, or too many threads"),
        ("output", "output_mb", "it printed more than {:g} MB"),
        ("scratch", "scratch_mb", "it stored more than {:g} MB in its scratch folder"),
    ]
    status, key, text = next(row for row in limits if row[0] == limit)
    return status, f"{text.format(getattr(settings, key))}; the limit is [solver] {key}"


def _unstarted(program: str, code: int, setting: str) -> str:
    fix = {
        errno.ENOENT: f"check [solver] {setting}, and the interpreter on the file's #! line",
        errno.EACCES: "make it executable, and name its interpreter's folder in [solver] read",
        errno.ENOEXEC: "begin it with a #! line",
    }.get(code, f"check [solver] {setting}")
    return f"cannot start {program} ({os.strerror(code)}); {fix}"


def _exit(code: int, stderr: str) -> str:
    how = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"
    why = _one_line((_RAISED.findall(stderr) or stderr.split("\n"))[-1])
    return f"it ended with {how}" + (f": {why}" if why else "")


def _with_hint(line: str, evidence: str) -> str:
    return f"{line}; {hint}" if (hint := _hint(evidence)) else line


def _hint(evidence: str) -> str | None:
    if found := _DENIED_PATH.findall(evidence):
        return (
            f"{_one_line(''.join(found[-1]))} is denied: to read it, name it in [solver] read "
            "(a solver writes only new files, in its working folder)"
        )
    if found := NO_MODULE.findall(evidence):
        return (
            f"point [solver] python at an environment that has {_one_line(found[-1])}, "
            "and name in [solver] read any folder that it is linked from"
        )
    if found := _NO_LIBRARY.findall(evidence):
        return f"name the folder that holds {_one_line(found[-1])} in [solver] read"
    if _NO_GATEWAY.search(evidence):
        return "to let it call a model, add a [solver.model] table"
    return "a solver has no network" if _NO_NETWORK.search(evidence) else None


def _one_line(text: str) -> str:
    plain = "".join(c if c.isprintable() else " " for c in text[:_LINE_LENGTH])
    return " ".join(plain.split())
