"""A worker with its copy of the solver: what one run at a time needs."""

import contextlib
import json
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from pydantic import JsonValue

from rsi.runs.confinement import solver_confinement
from rsi.runs.execution import Ending
from rsi.runs.export import Export
from rsi.runs.fault import Fault, check_ending
from rsi.runs.folders import INSIDE_PACKAGE, worker_folder
from rsi.runs.limits import Meter
from rsi.runs.program import Program
from rsi.runs.visit import Visit
from rsi.runs.watch import PATIENCE_S, time_limit
from rsi.runs.worker import Worker
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import Tree


class Slot:
    def __init__(
        self,
        settings: SolverSettings,
        program: Program,
        abi: int,
        gateway: int | None,
        stop: threading.Event,
    ) -> None:
        self._settings, self._command = settings, program.command
        with contextlib.ExitStack() as stack:
            self._folder = stack.enter_context(worker_folder())
            self.export = Export(self._folder)
            writable = [self.export.scratch]
            confined = solver_confinement(settings, program, abi, self._folder, writable, gateway)
            self._worker = Worker(
                program.python, self._folder, confined, stop, preload=not program.command
            )
            stack.callback(self._worker.close)
            self.close = stack.pop_all().close

    def run(self, tree: Tree, instance: JsonValue, visit: Visit | None) -> Ending:
        self.export.prepare(tree)
        stdin = json.dumps(instance).encode() + b"\n"
        meter = Meter(self._settings, self.export, visit)
        env = dict(visit.env) if visit else {}
        if self._command:
            command = _with_seed(self._command, instance)
            ending = self._worker.run({"command": command, "env": env}, stdin, "al", meter)
        else:
            entry = {"entry": self._settings.entry, "root": str(self.export.root), "env": env}
            ending = self._worker.run(entry, stdin, "lla", meter)
        ending.limit = ending.limit or meter.afterwards(ending)
        ending.cpu_s = max(ending.cpu_s, meter.cpu_s)
        check_ending(ending, self._folder)
        return ending

    def self_test(self, port: int, private: Sequence[Path]) -> list[str]:
        canary = self._folder / "canary"
        canary.touch()
        paths = [os.path.realpath(path) for path in private]
        ending = self._worker.run(
            {"entry": "selftest.py:breaches", "root": str(self._folder / "lib" / INSIDE_PACKAGE)},
            json.dumps({"canary": str(canary), "port": port, "private": paths}).encode(),
            "lla",
            time_limit(PATIENCE_S),
        )
        if ending.code or ending.limit:
            why = ending.limit or ending.answer.decode(errors="replace") or f"status {ending.code}"
            raise Fault(f"the self-test did not finish ({why})")
        found: list[str] = json.loads(ending.answer)
        return found


def _with_seed(command: Sequence[str], instance: JsonValue) -> Sequence[str]:
    if not (isinstance(instance, dict) and "seed" in instance):
        return command
    return [word.replace("{seed}", str(instance["seed"])) for word in command]
