"""Runs a proposer's scratch script beside the solver's files, confined as the solver is."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import JsonValue

from rsi.loop.control import event_when
from rsi.loop.desk import Desk
from rsi.loop.launch import runner_for
from rsi.runs.execution import Execution, Executor
from rsi.trees.tree import File, Tree

SCRIPT, LAUNCHER = "_rsi_script.py", "_rsi_launcher.py"
LAUNCH = f"""import os, runpy

def main(instance):
    script = os.path.join(os.path.dirname(__file__), "{SCRIPT}")
    try:
        runpy.run_path(script, {{"instance": instance}}, "__main__")
    except SystemExit as end:
        if end.code:
            raise
"""


@contextmanager
def scratch_runner(desk: Desk) -> Iterator[Executor]:
    """It has the solver's limits and Python, and neither its build nor its model."""
    plain = {"entry": f"{LAUNCHER}:main", "command": None, "build": None, "answer": "json"}
    settings = desk.setup.settings.solver.model_copy(update={**plain, "model": None, "workers": 1})
    with (
        event_when(desk.practice_must_end) as stop,
        runner_for(desk.setup, settings, stop) as runner,
    ):
        yield runner


def run_script(runner: Executor, tree: Tree, code: str, instance: JsonValue) -> Execution:
    added = {SCRIPT: File(code.encode(errors="replace")), LAUNCHER: File(LAUNCH.encode())}
    return runner.run(tree.changed(added), instance)
