"""Holds the keys and the allowed models, and admits each run under an address of its own."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from threading import Event, Thread

from rsi.gateway.guest import Guest
from rsi.gateway.money import Till
from rsi.gateway.server import Server
from rsi.gateway.upstream import Upstream
from rsi.models.call import Account
from rsi.models.connect import connect
from rsi.runs.broker import GATEWAY_HOST
from rsi.settings.solver import SolverSettings

_POLL_S = 0.05


class Gateway:
    def __init__(self, settings: SolverSettings, upstreams: Mapping[str, Upstream]) -> None:
        self._settings, self._upstreams = settings, upstreams
        self._guests: dict[str, Guest] = {}
        self.server = Server(self._guests)
        self.port = self.server.server_port

    @contextmanager
    def admit(self) -> Iterator[Guest]:
        token = secrets.token_hex(16)
        url = f"http://{GATEWAY_HOST}:{self.port}/{token}"
        guest = self._guests[token] = Guest(url, self._settings, self._upstreams)
        try:
            yield guest
        finally:
            del self._guests[token]
            guest.leave()
        guest.check()


@contextmanager
def open_gateway(
    settings: SolverSettings,
    account: Account,
    stop: Event,
    sleep: Callable[[float], object] | None = None,
) -> Iterator[Gateway]:
    """Checks each model's key and price. Nothing is sent or loaded until a solver calls."""
    till = Till(account)
    with ExitStack() as stack:
        upstreams = {
            model.name: Upstream(model, stack.enter_context(connect(model, till, stop, sleep)))
            for model in settings.models
        }
        gateway = Gateway(settings, upstreams)
        server = stack.enter_context(gateway.server)
        Thread(target=server.serve_forever, args=[_POLL_S], daemon=True).start()
        stack.callback(server.shutdown)
        yield gateway
