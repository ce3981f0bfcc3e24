"""A runner for a workspace's solver: on this machine, or on its cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Event

from rsi.cluster import require_extra
from rsi.gateway.gateway import open_runner_here
from rsi.gateway.money import Till
from rsi.gateway.waiter import Service, Staff, open_staff
from rsi.loop.setup import Setup
from rsi.runs.execution import Executor
from rsi.settings.solver import SolverSettings


@contextmanager
def open_runner(setup: Setup, till: Till, stop: Event) -> Iterator[Executor]:
    with (
        open_staff(setup.launch, till, stop) as staff,
        runner_for(setup, setup.launch, stop, staff) as runner,
    ):
        yield runner


def _nobody() -> Service:
    raise AssertionError("a solver with no model has no gateway")


def runner_for(
    setup: Setup, solver: SolverSettings, stop: Event, staff: Staff = _nobody
) -> AbstractContextManager[Executor]:
    if not setup.settings.cluster.scheduler:
        return open_runner_here(solver, setup.private, staff, stop)
    require_extra()
    from rsi.cluster.runner import open_cluster

    return open_cluster(setup.settings.cluster, solver, setup.private, staff, stop)
