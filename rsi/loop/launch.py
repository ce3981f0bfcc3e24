"""A runner for a workspace's solver, with the gateway if that solver calls a model."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event

from rsi.gateway.gateway import open_gateway
from rsi.loop.setup import Setup
from rsi.models.call import Account
from rsi.runs.runner import Runner


@contextmanager
def open_runner(setup: Setup, account: Account, stop: Event) -> Iterator[Runner]:
    solver, gateway = setup.launch, None
    with ExitStack() as stack:
        if solver.model:
            gateway = stack.enter_context(open_gateway(solver, account, stop))
        yield stack.enter_context(Runner(solver, setup.private, stop, gateway=gateway))
