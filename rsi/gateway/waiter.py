"""Serves one run's orders: counts them, pays for them, and keeps their trace."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from threading import Event, Lock
from typing import Protocol

from pydantic_core import from_json

from rsi.gateway.money import Pocket, Till
from rsi.gateway.order import Order, Refusal
from rsi.gateway.trace import Trace
from rsi.gateway.upstream import Upstream
from rsi.models.connect import connect
from rsi.models.wire import Body
from rsi.settings.solver import SolverSettings

Reader = Callable[[object], Order]


@dataclass(frozen=True)
class Served:
    order: Order
    body: Body
    delayed: bool  # by the provider's faults or limits, or by the money that other calls held


@dataclass(frozen=True)
class Bill:
    usd: float = 0.0
    trace: str = ""


class Service(Protocol):
    """A waiter, or the way to one on another machine."""

    def serve(self, content: bytes, read: Reader) -> Served:
        """Raises Refusal if the order is at fault. Any other error voids the run."""

    def bill(self) -> Bill:
        """Once the last order is served."""


Staff = Callable[[], Service]
"""Gives each run its own waiter."""


@contextmanager
def open_staff(
    settings: SolverSettings,
    till: Till,
    stop: Event,
    sleep: Callable[[float], object] | None = None,
) -> Iterator[Staff]:
    """Checks each model's key and price. Nothing is sent or loaded until a solver calls."""
    with ExitStack() as stack:
        upstreams = {
            model.name: Upstream(model, stack.enter_context(connect(model, till, stop, sleep)))
            for model in settings.models
        }
        yield lambda: Waiter(settings, upstreams)


class Waiter:
    def __init__(self, settings: SolverSettings, upstreams: Mapping[str, Upstream]) -> None:
        self._settings, self._upstreams = settings, upstreams
        self._pocket, self._trace = Pocket(settings.usd_per_run), Trace()
        self._lock = Lock()
        self._calls = 0

    def serve(self, content: bytes, read: Reader) -> Served:
        delayed = Event()
        try:
            order = read(_parse(content))
            upstream = self._upstream(order)
            self._count_call()
            with upstream.prepare(order) as errand:
                answer = self._pocket.spend(errand.most_usd, lambda: errand.run(delayed.set))
        except Refusal as refusal:
            with self._lock:
                self._trace.refused(refusal)
            raise
        with self._lock:
            self._trace.answered(order, answer)
        return Served(order, answer.body, delayed.is_set())

    def bill(self) -> Bill:
        return Bill(self._pocket.metered, str(self._trace))

    def _upstream(self, order: Order) -> Upstream:
        if not (upstream := self._upstreams.get(order.model or next(iter(self._upstreams)))):
            allowed = ", ".join(self._upstreams)
            message = f"that model is not allowed; use $RSI_MODEL, or one of: {allowed}"
            raise Refusal(message, 404, "model_not_found")
        return upstream

    def _count_call(self) -> None:
        with self._lock:
            if self._calls == (most := self._settings.calls_per_run):
                message = f"[solver] calls_per_run = {most} is reached; call less, or raise that"
                raise Refusal(message, 402, "run_cap_reached")
            self._calls += 1


def _parse(content: bytes) -> object:
    try:
        return from_json(content, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal(f"the request is not JSON: {error}") from None
