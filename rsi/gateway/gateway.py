"""Admits each run under an address of its own, on the machine where it runs."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event, Thread

from rsi.gateway.guest import Guest
from rsi.gateway.server import Server
from rsi.gateway.waiter import Staff
from rsi.runs.broker import GATEWAY_HOST
from rsi.runs.runner import Runner
from rsi.settings.solver import SolverSettings

_POLL_S = 0.05


class Gateway:
    def __init__(self, settings: SolverSettings, staff: Staff) -> None:
        self._models, self._staff = [model.name for model in settings.models], staff
        self._guests: dict[str, Guest] = {}
        self.server = Server(self._guests)
        self.port = self.server.server_port

    @contextmanager
    def admit(self) -> Iterator[Guest]:
        token = secrets.token_hex(16)
        url = f"http://{GATEWAY_HOST}:{self.port}/{token}"
        guest = self._guests[token] = Guest(url, self._models, self._staff())
        try:
            yield guest
        finally:
            del self._guests[token]
            guest.leave()
        guest.check()


@contextmanager
def open_gateway(settings: SolverSettings, staff: Staff) -> Iterator[Gateway]:
    gateway = Gateway(settings, staff)
    with gateway.server as server:
        Thread(target=server.serve_forever, args=[_POLL_S], daemon=True).start()
        try:
            yield gateway
        finally:
            server.shutdown()


@contextmanager
def open_runner_here(
    settings: SolverSettings, private: Sequence[Path], staff: Staff, stop: Event
) -> Iterator[Runner]:
    """A runner on this machine, with a gateway if the solver calls a model."""
    with ExitStack() as stack:
        gateway = stack.enter_context(open_gateway(settings, staff)) if settings.model else None
        yield stack.enter_context(Runner(settings, private, stop, gateway=gateway))
