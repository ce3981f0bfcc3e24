"""The workers that serve one loop, and which of them makes each run."""

import asyncio
import json
import zlib
from collections.abc import Callable
from contextlib import suppress

import structlog
from distributed import Client
from pydantic import JsonValue

from rsi.cluster.post import Lost, Post
from rsi.cluster.station import Terms
from rsi.errors import RsiError, Stopped, UsageError
from rsi.runs.execution import Execution
from rsi.runs.explain import NO_MODULE
from rsi.text import one_line
from rsi.trees.tree import Tree

log = structlog.get_logger()

TRIES = 5
PATIENCE_S = 30
"""For a worker to come, when there is none."""
_STRAGGLERS_S = 5
_MUSTER_EVERY_S = 0.5


class Fleet:
    """Every method runs in the one event loop."""

    def __init__(self, client: Client, terms: Terms, post_at: Callable[[str, int], Post]) -> None:
        self._client, self._terms, self._post_at = client, terms, post_at
        self._posts: list[Post] = []
        self._duties: dict[str, asyncio.Task[None]] = {}  # by address
        self._refusals: dict[str, RsiError] = {}
        self._changed = asyncio.Event()
        self._lots: list[str] = []  # the kind of each slot that there was at the start
        self._closed = False
        self._mustering = asyncio.create_task(self._muster())

    async def assemble(self) -> int:
        """Waits for the workers that there are, or else for the first. Returns their slots."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                await self._until(
                    lambda: bool(self._posts or (self._refusals and not self._duties))
                )
            async with asyncio.timeout(_STRAGGLERS_S):
                await self._until(lambda: len(self._duties) == len(self._posts))
        if not self._posts:
            raise next(iter(self._refusals.values()), self._missing(None))
        self._lots = sorted(post.badge.kind for post in self._posts for _ in range(post.slots))
        return len(self._lots)

    async def run(self, tree: Tree, instance: JsonValue) -> Execution:
        text = json.dumps(instance).encode()
        for _ in range(TRIES):
            post = await self._vacancy(text)
            try:
                return self._fair(post, await post.run(tree, text))
            except Lost as loss:
                reason = str(loss)
            finally:
                self._changed.set()
        raise RsiError(f"a run was lost {TRIES} times, last on worker {post.address}: {reason}")

    def halt(self) -> None:
        self._closed = True
        self._mustering.cancel()
        for post in self._posts:
            post.end("the loop has finished")
        for address in self._duties.keys() - {post.address for post in self._posts}:
            self._duties[address].cancel()
        self._changed.set()

    async def close(self) -> None:
        self.halt()
        await asyncio.gather(self._mustering, *self._duties.values(), return_exceptions=True)

    def _fair(self, post: Post, execution: Execution) -> Execution:
        """A module that is missing only on a few workers is the cluster's fault, and no score."""
        missing = NO_MODULE.search(execution.log) if execution.status != "ok" else None
        if not missing or (module := missing[1].partition(".")[0]) in post.badge.modules:
            return execution
        if 2 * sum(module in each.badge.modules for each in self._posts) < len(self._posts):
            return execution
        reason = f"it lacks the module {module}, which other workers have; install that there"
        self._refusals[post.address] = UsageError(f"worker {post.address}: {reason}")
        post.end(reason)
        kinds = {each.badge.kind for each in self._posts if not each.ended.done()}
        self._lots = [kind for kind in self._lots if kind in kinds] or self._lots
        raise Lost(reason)

    def _kind_for(self, instance: bytes) -> str | None:
        """CPU costs are compared within an instance, so all of its runs go to one kind."""
        if self._terms.settings.cost_unit != "cpu_s":
            return None
        return self._lots[zlib.crc32(instance) * len(self._lots) >> 32]

    async def _vacancy(self, instance: bytes) -> Post:
        def able() -> list[Post]:
            kind = self._kind_for(instance)
            return [p for p in self._posts if kind in (None, p.badge.kind) and not p.ended.done()]

        while True:
            try:
                async with asyncio.timeout(PATIENCE_S):
                    await self._until(lambda: bool(able()))
            except TimeoutError:
                raise self._missing(self._kind_for(instance)) from None
            if (post := min(able(), key=lambda post: post.load)).load < 1:
                return post
            await self._next_change()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not (self._closed or condition()):
            await self._next_change()
        if self._closed:
            raise Stopped

    async def _next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _missing(self, kind: str | None) -> RsiError:
        which = f" of the kind {kind!r}" if kind else ""
        return RsiError(
            f"the cluster has had no worker{which} for {PATIENCE_S} s; check its scheduler and "
            "workers, and run again"
        )

    async def _muster(self) -> None:
        while not self._closed:
            with suppress(Exception):  # while the scheduler is away, no worker answers either
                present = await self._client.nthreads()
                for post in self._posts:
                    if post.address not in present:
                        post.end("it left the cluster")
                for address in present.keys() - self._duties.keys() - self._refusals.keys():
                    post = self._post_at(address, present[address])
                    self._duties[address] = asyncio.create_task(self._duty(post))
            await asyncio.sleep(_MUSTER_EVERY_S)

    async def _duty(self, post: Post) -> None:
        try:
            if await self._enlist(post):
                self._posts.append(post)
                self._changed.set()
                await post.attend()
                self._posts.remove(post)
                if not self._closed:
                    log.warning(f"Worker {post.address} is lost: {post.ended.result()}")
        finally:
            del self._duties[post.address]
            self._changed.set()

    async def _enlist(self, post: Post) -> bool:
        try:
            return await post.open(self._terms)
        except OSError:
            return False  # it may answer at the next muster
        except Exception as error:
            kind = UsageError if isinstance(error, UsageError) else RsiError
            refusal = kind(f"worker {post.address} cannot be used: {one_line(str(error))}")
            self._refusals[post.address] = refusal
            log.warning(str(refusal))
            return False
