"""One run at the gateway: its address, the time that it waits, and whether it still counts."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Condition

from rsi.gateway.order import Refusal
from rsi.gateway.waiter import Reader, Served, Service
from rsi.runs.fault import Fault


class Guest:
    def __init__(self, url: str, models: Sequence[str], waiter: Service) -> None:
        self.models = models
        self.env = {
            "RSI_GATEWAY": url,
            "RSI_MODEL": models[0],
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "held-by-the-gateway",
        }
        self.usd, self.trace = 0.0, ""
        self._waiter = waiter
        self._changed = Condition()
        self._in_flight = 0
        self._waited_s = self._waiting_since = 0.0
        self._left = False
        self._void: Exception | None = None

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
        bill = self._waiter.bill()
        self.usd, self.trace = bill.usd, bill.trace

    def ask(self, content: bytes, read: Reader, hung_up: Callable[[], bool]) -> Served:
        """Raises Refusal, whatever went wrong."""
        with self._waiting():
            try:
                served = self._waiter.serve(content, read)
                if served.delayed and hung_up():
                    raise Fault("the solver gave up on a model call that was held up")
                return served
            except Refusal:
                raise
            except Exception as error:
                self._void = self._void or error
                raise _void_refusal() from error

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
