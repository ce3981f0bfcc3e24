"""Connects to a cluster, and offers it to the loop's threads as a runner."""

import asyncio
import logging
import warnings
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from threading import Event

from anyio.from_thread import BlockingPortal, start_blocking_portal
from distributed import Client, Scheduler
from pydantic import JsonValue

from rsi.cluster.certificates import credentials
from rsi.cluster.fleet import Fleet
from rsi.cluster.post import Post
from rsi.cluster.station import Terms
from rsi.errors import RsiError, UsageError
from rsi.gateway.waiter import Staff
from rsi.runs.execution import Execution
from rsi.settings.cluster import ClusterSettings
from rsi.settings.solver import MOST_WORKERS, SolverModel, SolverSettings
from rsi.trees.tree import Tree

CONNECT_S = 5
_POLL_S = 0.05


@dataclass(frozen=True)
class ClusterRunner:
    workers: int
    _portal: BlockingPortal
    _fleet: Fleet

    def run(self, tree: Tree, instance: JsonValue) -> Execution:
        return self._portal.call(self._fleet.run, tree, instance)


@contextmanager
def open_cluster(
    cluster: ClusterSettings,
    solver: SolverSettings,
    private: Sequence[Path],
    staff: Staff,
    stop: Event,
) -> Iterator[ClusterRunner]:
    # Each failure is told once, in rsi's words.
    logging.getLogger("distributed").handlers = [logging.NullHandler()]
    warnings.filterwarnings("ignore", module="distributed")
    terms = Terms(_for_workers(solver), private)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(_open_fleet(cluster, terms, staff, stop)) as fleet,
    ):
        slots = portal.call(fleet.assemble)
        yield ClusterRunner(min(slots, solver.workers or MOST_WORKERS), portal, fleet)


def _for_workers(solver: SolverSettings) -> SolverSettings:
    """Of a model they need only the name. Its address may hold a key."""
    names = [
        SolverModel.model_construct(kind=each.kind, model=each.model) for each in solver.models
    ]
    return solver.model_copy(
        update={"model": names[0] if names else None, "other_models": tuple(names[1:])}
    )


@asynccontextmanager
async def _open_fleet(
    cluster: ClusterSettings, terms: Terms, staff: Staff, stop: Event
) -> AsyncIterator[Fleet]:
    async with AsyncExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(MOST_WORKERS))
        client = await _connect(cluster, stack)
        fleet = Fleet(client, terms, partial(Post, client, staff, threads))
        stack.push_async_callback(fleet.close)
        stack.callback(asyncio.create_task(_halt_when(stop, fleet)).cancel)
        yield fleet


async def _connect(cluster: ClusterSettings, stack: AsyncExitStack) -> Client:
    def inspect(dask_scheduler: Scheduler) -> tuple[list[str], bool]:  # local, to travel whole
        return [each.listen_address for each in dask_scheduler.listeners], bool(find_spec("rsi"))

    security = credentials(cluster.certificates)
    client = Client(
        cluster.scheduler,
        security=security,
        timeout=CONNECT_S,
        asynchronous=True,
        set_as_default=False,
    )
    try:
        await stack.enter_async_context(client)
        addresses, has_rsi = await client.run_on_scheduler(inspect)
    except OSError as error:
        raise RsiError(
            f"cannot join the cluster at {cluster.scheduler}; check that its scheduler is up, "
            f"and was started with the certificates that are in {cluster.certificates}"
        ) from error
    if plain := [address for address in addresses if not address.startswith("tls://")]:
        raise UsageError(
            f"the scheduler also listens at {plain[0]}, where anyone can run code unconfined; "
            "start it with TLS alone"
        )
    if not has_rsi:
        raise UsageError("the scheduler's Python lacks rsi; install it there, and restart it")
    return client


async def _halt_when(stop: Event, fleet: Fleet) -> None:
    while not stop.is_set():
        await asyncio.sleep(_POLL_S)
    fleet.halt()
