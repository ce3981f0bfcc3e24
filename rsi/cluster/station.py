"""What a Dask worker does for one loop: the same confined runs that the loop would make itself.

The loop calls the functions of this module on the worker, naming its station.
"""

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

from distributed import Status, Worker

from rsi.cluster.badge import Badge, own_badge
from rsi.cluster.relay import Call, Outbox, Reply, Withheld
from rsi.cluster.shipping import Parcel, Shelf
from rsi.errors import RsiError, Stopped
from rsi.gateway.gateway import open_runner_here
from rsi.runs.execution import Execution
from rsi.settings.solver import SolverSettings

COLLECT_S = 5
"""How long a collection waits for a call. Each also shows that the loop is alive."""
SILENCE_S = 20
"""After this, each end takes the other for dead."""

_stations: dict[str, "_Station"] = {}


@dataclass(frozen=True)
class Terms:
    settings: SolverSettings
    private: Sequence[Path]  # the worker may see the loop's disk


async def open_station(name: str, terms: Terms, dask_worker: Worker) -> Badge | None:
    """Once its confinement has passed the self-test. None if the worker takes no tasks for now."""
    if dask_worker.status != Status.running:
        return None
    logging.getLogger("distributed.worker").addFilter(_is_worth_logging)
    settings = terms.settings.model_copy(update={"workers": dask_worker.state.nthreads})
    tls = dask_worker.security.get_tls_config_for_role("worker")
    own = [tls["cert"], tls["key"], dask_worker.local_directory]
    private = [*terms.private, *(Path(path) for path in own if path and "\n" not in path)]
    _stations[name] = await asyncio.to_thread(_Station, name, settings, private, Outbox())
    return await asyncio.to_thread(own_badge, settings.python)


def close_station(name: str) -> None:
    if station := _stations.get(name):
        station.stop.set()


def shelve(name: str, parcel: Parcel) -> None:
    if station := _stations.get(name):
        station.shelf.unpack(parcel)


def run(name: str, tree: str, instance: bytes) -> Execution | Exception:
    """An error is returned, since Dask would log a raised one beside the hidden instance."""
    try:
        if not (station := _stations.get(name)):
            raise Stopped
        return station.runner.run(station.shelf[tree], json.loads(instance))
    except (Withheld, Stopped, RsiError) as error:
        return error


async def collect(name: str, dask_worker: Worker) -> list[Call] | None:
    """None if no run would start here, as when Dask has paused the worker to save memory."""
    if not (station := _stations.get(name)) or dask_worker.status != Status.running:
        return None
    station.heard = time.monotonic()
    return await station.outbox.collect(COLLECT_S)


def deliver(name: str, number: int, reply: Reply) -> None:
    if station := _stations.get(name):
        station.outbox.deliver(number, reply)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Dask would write a line for each of the calls that come with every run."""
    return record.args not in [(each.__name__,) for each in (shelve, collect, deliver)]


class _Station:
    def __init__(
        self, name: str, settings: SolverSettings, private: Sequence[Path], outbox: Outbox
    ) -> None:
        self.outbox, self.stop = outbox, Event()
        self.shelf = Shelf()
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
