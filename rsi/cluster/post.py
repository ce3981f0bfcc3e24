"""The loop's hold on one worker's station, from its opening until it is closed or lost."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, TypeVar

from distributed import Client

from rsi.cluster import station
from rsi.cluster.relay import Call, Counter, Withheld
from rsi.cluster.shipping import Sender
from rsi.errors import RsiError, UsageError
from rsi.gateway.waiter import Staff
from rsi.runs.execution import Execution
from rsi.trees.tree import Tree

T = TypeVar("T")
_OPENING_S = 120
_FAREWELL_S = 2


class Lost(Exception):
    """The worker did not see a run through. Nothing of that run counts."""


class Post:
    def __init__(
        self, client: Client, staff: Staff, threads: Executor, address: str, slots: int
    ) -> None:
        self.address, self.slots, self.kind = address, slots, ""
        self.running: list[int] = []  # by parcel
        self.ended: asyncio.Future[str] = asyncio.Future()  # with the reason
        self._client, self._threads = client, threads
        self._name = uuid.uuid4().hex
        self._sender, self._counter = Sender(), Counter(staff)
        self._answering: set[asyncio.Task[None]] = set()

    @property
    def load(self) -> float:
        return len(self.running) / self.slots

    async def open(self, terms: station.Terms) -> None:
        if not self.address.startswith("tls://"):
            raise UsageError("it listens without TLS; start it with a tls:// address")
        try:
            alike = await self._ask(station.edition) == station.edition()
        except (ImportError, AttributeError):
            alike = False
        if not alike:
            raise UsageError("it lacks this very version of rsi; install that, and restart it")
        self.kind = await self._ask(station.open_station, self._name, terms, patience_s=_OPENING_S)

    async def attend(self) -> None:
        """Answer the worker's calls until the end, and then close its station if it can hear."""
        try:
            while True:
                for call in await self._unless_ended(self._ask(station.collect, self._name)):
                    task = asyncio.create_task(self._answer(call))
                    self._answering.add(task)
                    task.add_done_callback(self._answering.discard)
        except Lost:
            with suppress(Exception):
                await self._ask(station.close_station, self._name, patience_s=_FAREWELL_S)
            await asyncio.gather(*self._answering)  # each is paid for, and must be booked

    def end(self, reason: str) -> None:
        if not self.ended.done():
            self.ended.set_result(reason)

    async def run(self, tree: Tree, instance: bytes) -> Execution:
        """It is held to this worker, so that Dask never makes it again behind the loop's back."""
        parcel = self._sender.pack(tree, self.running)
        self.running.append(parcel.number)
        try:
            result = await self._unless_ended(self._submit(station.run, parcel, instance))
        finally:
            self.running.remove(parcel.number)
        if isinstance(result, Execution):
            return result
        if isinstance(result, Withheld):
            raise self._counter.reveal(result)
        self.end(str(result) if isinstance(result, RsiError) else "its station has closed")
        raise Lost(self.ended.result())

    async def _answer(self, call: Call) -> None:
        events = asyncio.get_running_loop()
        reply = await events.run_in_executor(self._threads, self._counter.answer, call)
        with suppress(Lost):
            await self._unless_ended(self._ask(station.deliver, self._name, call.number, reply))

    async def _submit(self, function: Callable[..., T], *arguments: object) -> T:
        task = self._client.submit(
            function, self._name, *arguments, key=f"rsi-{uuid.uuid4().hex}", workers=[self.address]
        )
        try:
            result: T = await task
            return result
        finally:
            task.release()

    async def _ask(
        self,
        function: Callable[..., Any],
        *arguments: object,
        patience_s: float = station.SILENCE_S,
    ) -> Any:
        """Outside the worker's threads, which may all be busy with runs."""
        asked = self._client.run(function, *arguments, workers=[self.address])
        return (await asyncio.wait_for(asked, patience_s))[self.address]

    async def _unless_ended(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        either: list[asyncio.Future[Any]] = [task, self.ended]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if task.done() and not task.cancelled() and not task.exception():
            return task.result()
        task.cancel()
        self.end("it stopped answering")
        raise Lost(self.ended.result())
