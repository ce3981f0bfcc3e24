"""One run at the gateway: its calls, its money, its trace, and whether it still counts."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Condition, Event

from pydantic_core import from_json

from rsi.gateway.money import Pocket
from rsi.gateway.order import Order, Refusal
from rsi.gateway.trace import Trace
from rsi.gateway.upstream import Answer, Upstream
from rsi.models.wire import Body
from rsi.runs.fault import Fault
from rsi.settings.solver import SolverSettings


class Guest:
    def __init__(
        self, url: str, settings: SolverSettings, upstreams: Mapping[str, Upstream]
    ) -> None:
        self.models = list(upstreams)
        self.env = {
            "RSI_GATEWAY": url,
            "RSI_MODEL": self.models[0],
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "held-by-the-gateway",
        }
        self._settings, self._upstreams = settings, upstreams
        self._pocket, self._trace = Pocket(settings.usd_per_run), Trace()
        self._changed = Condition()
        self._calls = self._in_flight = 0
        self._waited_s = self._waiting_since = 0.0
        self._left = False
        self._void: Exception | None = None

    @property
    def usd(self) -> float:
        return self._pocket.metered

    @property
    def trace(self) -> str:
        return str(self._trace)

    @property
    def waited_s(self) -> float:
        with self._changed:
            ongoing = time.monotonic() - self._waiting_since if self._in_flight else 0.0
            return self._waited_s + ongoing

    def check(self) -> None:
        if self._void:
            raise self._void

    def leave(self) -> None:
        """A call that the run did not wait for is paid for all the same."""
        with self._changed:
            self._left = True
            self._changed.wait_for(lambda: not self._in_flight)

    def ask(
        self, content: bytes, read: Callable[[object], Order], hung_up: Callable[[], bool]
    ) -> tuple[Order, Body]:
        """Raises Refusal, whatever went wrong."""
        with self._waiting():
            try:
                order = read(_parse(content))
                answer = self._fetch(order, hung_up)
                with self._changed:
                    self._trace.answered(order, answer)
                return order, answer.body
            except Refusal as refusal:
                with self._changed:
                    self._trace.refused(refusal)
                raise
            except Exception as error:
                self._void = self._void or error
                raise _void_refusal() from error

    def _fetch(self, order: Order, hung_up: Callable[[], bool]) -> Answer:
        if not (upstream := self._upstreams.get(order.model or self.models[0])):
            allowed = ", ".join(self.models)
            message = f"that model is not allowed; use $RSI_MODEL, or one of: {allowed}"
            raise Refusal(message, 404, "model_not_found")
        self._count_call()
        retried = Event()
        with upstream.prepare(order) as errand:
            answer = self._pocket.spend(errand.most_usd, lambda: errand.run(retried.set))
        if retried.is_set() and hung_up():
            raise Fault("the solver gave up on a model's server that was failing")
        return answer

    def _count_call(self) -> None:
        with self._changed:
            if self._calls == (most := self._settings.calls_per_run):
                message = f"[solver] calls_per_run = {most} is reached; call less, or raise that"
                raise Refusal(message, 402, "run_cap_reached")
            self._calls += 1

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        with self._changed:
            if self._left or self._void:
                raise _void_refusal()
            if not self._in_flight:
                self._waiting_since = time.monotonic()
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                if not self._in_flight:
                    self._waited_s += time.monotonic() - self._waiting_since
                self._changed.notify_all()


def _void_refusal() -> Refusal:
    return Refusal("the model cannot be reached, and this run will not count", 503, "run_void")


def _parse(content: bytes) -> object:
    try:
        return from_json(content, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal(f"the request is not JSON: {error}") from None
