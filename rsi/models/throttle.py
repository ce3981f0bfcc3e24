"""Holds parallel calls to what a provider will take, as TCP holds packets (Jacobson 1988)."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition, Event

from rsi.errors import Stopped

_POLL_S = 0.05


class Throttle:
    """Unlimited until the first refusal. Each halves the calls in flight; answers add them back."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._window, self._in_flight = math.inf, 0
        self._halvings = self._unanswered = 0

    @contextmanager
    def turn(self, stop: Event, on_delay: Callable[[], None]) -> Iterator[int]:
        with self._changed:
            while self._in_flight + 1 > self._window:
                if stop.is_set():
                    raise Stopped
                on_delay()
                self._changed.wait(_POLL_S)
            self._in_flight += 1
            turn = self._halvings
        try:
            yield turn
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify()

    def answered(self) -> None:
        with self._changed:
            self._window += 1 / self._window
            self._unanswered = 0

    def refused(self, turn: int) -> int:
        """Returns the refusals since any call was answered. Those of one burst count as one."""
        with self._changed:
            if turn == self._halvings:
                self._window = max(1, min(self._window, self._in_flight) / 2)
                self._halvings += 1
                self._unanswered += 1
            return max(1, self._unanswered)
