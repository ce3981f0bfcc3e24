"""Small solvers, and ways to see what became of their processes."""

import contextlib
import textwrap
import time
import uuid
from pathlib import Path
from threading import Event

from rsi.runs.runner import Runner
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import File, Tree


def tree(files):
    return Tree(
        {
            name: File(textwrap.dedent(text).encode(), executable=text.startswith("#!"))
            for name, text in files.items()
        }
    )


def solver(body, files=None):
    """A solver whose function has this body, and takes `x`."""
    body = textwrap.indent(textwrap.dedent(body), "    ")
    head = "import os, signal, socket, subprocess, sys, time\ndef solve(x):\n"
    return tree({"solve.py": head + body, **(files or {})})


def open_runner(private=(), stop=None, gateway=None, abi=None, **settings):
    settings = SolverSettings(**{"workers": 1, "timeout_s": 30, **settings})
    return Runner(settings, private, stop or Event(), gateway=gateway, abi=abi)


def answer_of(execution):
    assert execution.status == "ok", (execution.error, execution.log)
    return execution.answer


def nap():
    """A number of seconds to sleep that no other process has in its command line."""
    return f"100.{uuid.uuid4().int % 10**12}"


def napping(seconds):
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (path / "cmdline").read_bytes() == f"sleep\0{seconds}\0".encode():
                found.append(int(path.name))
    return found


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
