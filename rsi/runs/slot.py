"""A worker with its copy of the solver: what one run at a time needs."""

import contextlib
import errno
import json
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from rsi.runs.broker import GATEWAY_HOST
from rsi.runs.export import Export
from rsi.runs.fault import Fault, check_disk
from rsi.runs.folders import INSIDE_PACKAGE, worker_folder
from rsi.runs.limits import MB, Meter, rlimits
from rsi.runs.program import Program
from rsi.runs.worker import PATIENCE_S, Confinement, Ending, Worker
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import Tree

_PASSING_ERRORS = (errno.ETXTBSY, errno.EAGAIN, errno.ENOMEM, errno.ENFILE)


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
            confinement = Confinement(
                abi,
                program.grants,
                writable=[self.export.scratch],
                env=_environment(self._folder, program, gateway),
                network="gateway" if gateway else "none",
                gateway=gateway,
                rlimits=rlimits(settings),
                output_bytes=int(settings.output_mb * MB),
            )
            self._worker = Worker(
                program.python, self._folder, confinement, stop, preload=not program.command
            )
            stack.callback(self._worker.close)
            self.close = stack.pop_all().close

    def run(self, tree: Tree, stdin: bytes) -> Ending:
        self.export.prepare(tree)
        meter = Meter(self._settings, self.export)
        if self._command:
            ending = self._worker.run({"command": self._command}, stdin, "al", meter)
        else:
            entry = {"entry": self._settings.entry, "root": str(self.export.root)}
            ending = self._worker.run(entry, stdin, "lla", meter)
        ending.limit = ending.limit or meter.afterwards(ending)
        ending.cpu_s = max(ending.cpu_s, meter.cpu_s)
        if ending.unstarted in _PASSING_ERRORS:
            raise Fault(os.strerror(ending.unstarted))
        if (ending.code or ending.log) and ending.limit != "scratch":
            check_disk(self._folder)
        return ending

    def self_test(self, port: int, private: Sequence[Path]) -> list[str]:
        canary = self._folder / "canary"
        canary.touch()
        paths = [os.path.realpath(path) for path in private]
        ending = self._worker.run(
            {"entry": "selftest.py:breaches", "root": str(self._folder / "lib" / INSIDE_PACKAGE)},
            json.dumps({"canary": str(canary), "port": port, "private": paths}).encode(),
            "lla",
            lambda seconds, _: "timeout" if seconds > PATIENCE_S else None,
        )
        if ending.code or ending.limit:
            why = ending.limit or ending.answer.decode(errors="replace") or f"status {ending.code}"
            raise Fault(f"the self-test did not finish ({why})")
        found: list[str] = json.loads(ending.answer)
        return found


def _environment(folder: Path, program: Program, gateway: int | None) -> dict[str, str]:
    env = {
        "PATH": program.search_path,
        "HOME": str(folder / "scratch"),
        "TMPDIR": str(folder / "scratch"),
        "LANG": "C.UTF-8",
        "PYTHONPATH": str(folder / "lib"),
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
        **{f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")},
    }
    return env | ({"RSI_GATEWAY": f"http://{GATEWAY_HOST}:{gateway}"} if gateway else {})
