"""Runs a program that the model wrote, in a process of its own, and has it check its answer."""

import json
import math
import resource
import signal
import subprocess
import sys
import traceback
from pathlib import Path

SOURCE, ANSWER = Path("attempt.py"), Path("answer.json")
SPARE_SECONDS = 2
ERROR_CHARACTERS = 1200


class ProgramError(Exception):
    """The message is for the model."""


def run(code, instance, seconds):
    """The limit is on CPU time, since many runs share the cores."""
    SOURCE.write_text(code, encoding="utf-8")
    ANSWER.unlink(missing_ok=True)
    done = subprocess.run(
        [sys.executable, __file__, str(math.ceil(seconds + SPARE_SECONDS))],
        input=json.dumps(instance),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if done.returncode == -signal.SIGXCPU:
        raise ProgramError(f"It ran for more than {seconds} seconds.")
    if done.returncode or not ANSWER.exists():
        raise ProgramError(done.stderr.strip()[-ERROR_CHARACTERS:] or "It gave no answer.")
    return json.loads(ANSWER.read_text())


def checked_answer(text):
    program = {"__name__": "attempt"}
    exec(compile(SOURCE.read_text(encoding="utf-8"), SOURCE, "exec"), program)
    if "solve" not in program:
        sys.exit("It defines no solve(instance).")
    if (answer := program["solve"](json.loads(text))) is None:
        sys.exit("solve(instance) returned None.")
    answer = json.dumps(answer, allow_nan=False, default=plain)
    if "check" in program and program["check"](json.loads(text), json.loads(answer)) is False:
        sys.exit("check(instance, answer) rejected the answer.")
    return answer


def plain(value):
    return value.tolist() if hasattr(value, "tolist") else list(value)


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]), most))
    try:
        ANSWER.write_text(checked_answer(sys.stdin.read()))
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        sys.exit("".join(traceback.format_exception(type(error), error, frames)))
