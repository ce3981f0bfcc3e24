"""A proposal that is written in a thread of its own, while the round goes on scoring.

That thread only talks to the model. What its tools ask of the lab is done by the round's thread,
between batches, so that task code and the round's accounts never meet a second thread.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any, cast

from rsi.errors import Stopped
from rsi.loop.commission import Commission
from rsi.propose.proposer import Draft, Lab


@dataclass(frozen=True)
class _Errand:
    work: Callable[[], object]
    result: Future[object] = field(default_factory=Future)
    asked: float = field(default_factory=time.monotonic)


class Ahead:
    def __init__(self, commission: Commission) -> None:
        self.commission = commission
        self._errands: SimpleQueue[_Errand | None] = SimpleQueue()
        self._queued_s = 0.0
        self._written = False
        lab = cast(Lab, _Proxy(commission.lab, self._send))
        thread = ThreadPoolExecutor(1)
        self._draft = thread.submit(copy_context().run, commission.write, lab, self._clock)
        self._draft.add_done_callback(lambda _: self._errands.put(None))
        thread.shutdown(wait=False)

    def attend(self) -> None:
        """Do what has been asked for so far."""
        for _ in range(self._errands.qsize()):
            self._do_next()

    def wait(self) -> None:
        while not self._written:
            self._do_next()

    def draft(self) -> Draft:
        with self.commission.lab:
            self.wait()
        return self._draft.result()

    def abandon(self) -> None:
        """Once its model has been told to stop. The call in flight must still be booked."""
        with self.commission.lab:
            while not self._written and (errand := self._errands.get()):
                errand.result.set_exception(Stopped())

    def _clock(self) -> float:
        return time.monotonic() - self._queued_s

    def _send(self, work: Callable[[], object]) -> object:
        self._errands.put(errand := _Errand(work))
        return errand.result.result()

    def _do_next(self) -> None:
        if not (errand := self._errands.get()):
            self._written = True
            return
        self._queued_s += time.monotonic() - errand.asked
        try:
            errand.result.set_result(errand.work())
        except Exception as error:
            errand.result.set_exception(error)


class _Proxy:
    def __init__(self, target: object, send: Callable[[Callable[[], object]], object]) -> None:
        self._target, self._send = target, send

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._target, name)
        return lambda *arguments, **named: self._send(partial(method, *arguments, **named))
