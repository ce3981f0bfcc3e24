"""What a Dask worker does for one loop: the same confined runs that the loop would make itself.

The loop calls the functions of this module on the worker, naming its station.
"""

import asyncio
import hashlib
import json
import os
import platform
import re
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event, Thread

from distributed import Worker

from rsi.cluster.relay import Call, Outbox, Reply, Withheld
from rsi.cluster.shipping import Parcel, Shelf
from rsi.errors import RsiError, Stopped
from rsi.gateway.gateway import open_runner_here
from rsi.runs.access import PACKAGE
from rsi.runs.execution import Execution
from rsi.settings.solver import SolverSettings

KIND_ENV = "RSI_WORKER_KIND"
COLLECT_S = 5
"""How long a collection waits for a call. Each also shows that the loop is alive."""
SILENCE_S = 20
"""After this, each end takes the other for dead."""

_SHARED_PACKAGES = ("cluster", "gateway", "runs", "trees")
_PROCESSOR = re.compile(r"^(?:model name|CPU part)\s*: (.*)", re.MULTILINE)
_stations: dict[str, "_Station"] = {}


@dataclass(frozen=True)
class Terms:
    settings: SolverSettings
    private: Sequence[Path]  # the worker may see the loop's disk


@cache
def edition() -> str:
    """Of the code that confines and meters a run."""
    sources = sorted(path for name in _SHARED_PACKAGES for path in (PACKAGE / name).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def kind() -> str:
    """Workers of one kind spend the same CPU time on the same work."""
    processors = set(_PROCESSOR.findall(Path("/proc/cpuinfo").read_text()))
    usual = ", ".join([*sorted(processors), f"Python {platform.python_version()}"])
    return os.environ.get(KIND_ENV) or usual


async def open_station(name: str, terms: Terms, dask_worker: Worker) -> str:
    """Returns the worker's kind, once its confinement has passed the self-test."""
    settings = terms.settings.model_copy(update={"workers": dask_worker.state.nthreads})
    tls = dask_worker.security.get_tls_config_for_role("worker")
    own = [tls["cert"], tls["key"], dask_worker.local_directory]
    private = [*terms.private, *(Path(path) for path in own if path and "\n" not in path)]
    _stations[name] = await asyncio.to_thread(_Station, name, settings, private, Outbox())
    return kind()


def close_station(name: str) -> None:
    if station := _stations.get(name):
        station.stop.set()


def run(name: str, parcel: Parcel, instance: bytes) -> Execution | Exception:
    """An error is returned, since Dask would log a raised one beside the hidden instance."""
    try:
        if not (station := _stations.get(name)):
            raise Stopped
        return station.runner.run(station.shelf.unpack(parcel), json.loads(instance))
    except (Withheld, Stopped, RsiError) as error:
        return error


async def collect(name: str) -> list[Call]:
    station = _stations[name]
    station.heard = time.monotonic()
    return await station.outbox.collect(COLLECT_S)


def deliver(name: str, number: int, reply: Reply) -> None:
    if station := _stations.get(name):
        station.outbox.deliver(number, reply)


class _Station:
    def __init__(
        self, name: str, settings: SolverSettings, private: Sequence[Path], outbox: Outbox
    ) -> None:
        self.outbox, self.stop, self.heard = outbox, Event(), time.monotonic()
        self.shelf = Shelf(self.stop)
        held = ExitStack()
        runner = open_runner_here(settings, private, outbox.waiter, self.stop)
        self.runner = held.enter_context(runner)
        held.callback(outbox.close)
        held.callback(_stations.pop, name, None)
        self.heard = time.monotonic()
        Thread(target=self._outlive_no_loop, args=[held], daemon=True).start()

    def _outlive_no_loop(self, held: ExitStack) -> None:
        with held:
            while not self.stop.wait(1):
                if time.monotonic() > self.heard + SILENCE_S:
                    self.stop.set()
