"""The loop's hold on one worker's station, from its opening until it is closed or lost."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, TypeVar

from distributed import Client

from rsi.cluster import station
from rsi.cluster.badge import Badge, edition
from rsi.cluster.relay import Call, Counter, Withheld
from rsi.cluster.shipping import Sender
from rsi.errors import RsiError, UsageError
from rsi.gateway.waiter import Staff
from rsi.runs.execution import Execution
from rsi.text import one_line
from rsi.trees.tree import Tree

T = TypeVar("T")
_LONG_S = 120  # for a self-test, or a large tree
_FAREWELL_S = 2


class Lost(Exception):
    """The worker did not see a run through. Nothing of that run counts."""


class Post:
    def __init__(
        self, client: Client, staff: Staff, threads: Executor, address: str, slots: int
    ) -> None:
        self.address, self.slots, self.badge = address, slots, Badge()
        self.running: list[str] = []  # by tree
        self.ended: asyncio.Future[str] = asyncio.Future()  # with the reason
        self._client, self._threads = client, threads
        self._name = uuid.uuid4().hex
        self._sender, self._counter = Sender(), Counter(staff)
        self._shipping = asyncio.Lock()
        self._answering: set[asyncio.Task[None]] = set()

    @property
    def load(self) -> float:
        return len(self.running) / self.slots

    async def open(self, terms: station.Terms) -> bool:
        """False if the worker takes no tasks for now."""

        def its_edition() -> str | None:  # local, so that it travels whole
            try:
                from rsi.cluster.badge import edition
            except ImportError:
                return None
            return edition()

        if not self.address.startswith("tls://"):
            raise UsageError("it listens without TLS; start it with a tls:// address")
        if await self._ask(its_edition) != edition():
            raise UsageError("it lacks this very version of rsi; install that, and restart it")
        badge = await self._ask(station.open_station, self._name, terms, patience_s=_LONG_S)
        self.badge = badge or self.badge
        return badge is not None

    async def attend(self) -> None:
        """Answer the worker's calls until the end, and then close its station if it can hear."""
        with suppress(Lost):
            while (calls := await self._tell(station.collect)) is not None:
                for call in calls:
                    task = asyncio.create_task(self._answer(call))
                    self._answering.add(task)
                    task.add_done_callback(self._answering.discard)
            self.end("it has paused, or has closed its station")
        with suppress(Exception):
            await self._ask(station.close_station, self._name, patience_s=_FAREWELL_S)
        await asyncio.gather(*self._answering)  # each is paid for, and must be booked

    def end(self, reason: str) -> None:
        if not self.ended.done():
            self.ended.set_result(reason)

    async def run(self, tree: Tree, instance: bytes) -> Execution:
        """It is held to this worker, so that Dask never makes it again behind the loop's back."""
        self.running.append(tree.id)
        try:
            async with self._shipping:
                if parcel := self._sender.pack(tree, self.running):
                    await self._tell(station.shelve, parcel, patience_s=_LONG_S)
            result = await self._unless_ended(self._submit(station.run, tree.id, instance))
        finally:
            self.running.remove(tree.id)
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
            await self._tell(station.deliver, call.number, reply)

    async def _submit(self, function: Callable[..., T], *arguments: object) -> T:
        task = self._client.submit(
            function, self._name, *arguments, key=f"rsi-{uuid.uuid4().hex}", workers=[self.address]
        )
        try:
            result: T = await task
            return result
        finally:
            task.release()

    async def _tell(
        self,
        function: Callable[..., Any],
        *arguments: object,
        patience_s: float = station.SILENCE_S,
    ) -> Any:
        asked = self._ask(function, self._name, *arguments, patience_s=patience_s)
        return await self._unless_ended(asked)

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
        task.cancel()
        if task.done() and not task.cancelled():
            if not (error := task.exception()):
                return task.result()
            if not isinstance(error, OSError):
                self.end(one_line(repr(error)))
        self.end("it stopped answering")
        raise Lost(self.ended.result())
