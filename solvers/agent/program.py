"""Runs a program that the model wrote, in a process of its own, and has it check its answer."""

import json
import math
import os
import resource
import signal
import traceback
from pathlib import Path

SOURCE, ANSWER, ERROR = Path("attempt.py"), Path("answer.json"), Path("error.txt")
SPARE_SECONDS = 2
ERROR_CHARACTERS = 1200


class ProgramError(Exception):
    """The message is for the model."""


def run(code, instance, seconds):
    SOURCE.write_text(code, encoding="utf-8")
    ANSWER.unlink(missing_ok=True)
    ERROR.write_text("It ended its process without an answer.")
    if (child := os.fork()) == 0:
        try:
            restrain(seconds)
            ANSWER.write_text(checked_answer(code, instance))
        except BaseException as error:
            ERROR.write_text(report(error), errors="replace")
        finally:
            os._exit(0)
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGXCPU:
        raise ProgramError(f"It ran for more than {seconds} seconds.")
    if not ANSWER.exists():
        raise ProgramError(ERROR.read_text())
    return json.loads(ANSWER.read_text())


def restrain(seconds):
    """The limit is on CPU time, since many runs share the cores. What it prints is dropped."""
    most = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(seconds + SPARE_SECONDS), most))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def checked_answer(code, instance):
    program, untouched = {"__name__": "attempt"}, json.dumps(instance)
    exec(compile(code, SOURCE, "exec"), program)
    if "solve" not in program:
        raise NameError("the program defines no solve(instance)")
    if (answer := program["solve"](instance)) is None:
        raise ValueError("solve(instance) returned None")
    text = json.dumps(answer, allow_nan=False, default=plain)
    if "check" in program and program["check"](json.loads(untouched), json.loads(text)) is False:
        raise ValueError("check(instance, answer) rejected the answer")
    return text


def plain(value):
    return value.tolist() if hasattr(value, "tolist") else list(value)


def report(error):
    """The traceback, from the program's own first frame."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    return text.strip()[-ERROR_CHARACTERS:]
