"""Carries a solver's model calls from its worker to the loop, which holds the keys and the caps."""

import asyncio
import itertools
import uuid
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from operator import methodcaller
from threading import Lock
from typing import Any

from rsi.errors import Stopped
from rsi.gateway.order import Refusal
from rsi.gateway.waiter import Bill, Reader, Served, Service, Staff


@dataclass(frozen=True)
class Call:
    number: int
    guest: str
    ask: Callable[[Service], Served | Bill]


class Withheld(Exception):
    """Stands for an error of the loop's, by the number of its call. Its causes may hold a key."""


Reply = Served | Bill | Refusal | Withheld


class Outbox:
    """The worker's end. Runs call from their threads, and the loop collects in the event loop."""

    def __init__(self) -> None:
        self._events = asyncio.get_running_loop()
        self._calls: asyncio.Queue[Call] = asyncio.Queue()
        self._numbers = itertools.count()
        self._lock = Lock()
        self._replies: dict[int, Future[Reply]] = {}
        self._closed = False

    def waiter(self) -> Service:
        return _FarWaiter(self, uuid.uuid4().hex)

    def ask(self, guest: str, ask: Callable[[Service], Served | Bill]) -> Any:
        with self._lock:
            if self._closed:
                raise Stopped
            call = Call(next(self._numbers), guest, ask)
            awaited = self._replies[call.number] = Future()
        self._events.call_soon_threadsafe(self._calls.put_nowait, call)
        if isinstance(reply := awaited.result(), Exception):
            raise reply
        return reply

    async def collect(self, patience_s: float) -> list[Call]:
        with suppress(TimeoutError):
            first = await asyncio.wait_for(self._calls.get(), patience_s)
            return [first, *(self._calls.get_nowait() for _ in range(self._calls.qsize()))]
        return []

    def deliver(self, number: int, reply: Reply) -> None:
        with self._lock:
            if awaited := self._replies.pop(number, None):
                awaited.set_result(reply)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._replies:
                self._replies.popitem()[1].set_exception(Stopped())


@dataclass(frozen=True)
class _FarWaiter:
    outbox: Outbox
    guest: str

    def serve(self, content: bytes, read: Reader) -> Served:
        served: Served = self.outbox.ask(self.guest, methodcaller("serve", content, read))
        return served

    def bill(self) -> Bill:
        bill: Bill = self.outbox.ask(self.guest, methodcaller("bill"))
        return bill


class Counter:
    """The loop's end, which answers each call in a thread of its own."""

    def __init__(self, staff: Staff) -> None:
        self._waiters: dict[str, Service] = defaultdict(staff)
        self._lock = Lock()
        self._errors: dict[int, Exception] = {}

    def answer(self, call: Call) -> Reply:
        with self._lock:
            waiter = self._waiters[call.guest]
        try:
            reply = call.ask(waiter)
        except Refusal as refusal:
            return Refusal(str(refusal), refusal.status, refusal.code)  # without its causes
        except Exception as error:
            self._errors[call.number] = error
            return Withheld(call.number)
        if isinstance(reply, Bill):
            del self._waiters[call.guest]
        return reply

    def reveal(self, withheld: Withheld) -> Exception:
        return self._errors[withheld.args[0]]
