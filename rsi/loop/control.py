"""How work is told to stop, and how it shows that it is alive."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Thread

from rsi.errors import Stopped
from rsi.store.flags import Flag, Flags

POLL_S = 0.05


@dataclass
class Control:
    # A plain attribute, because a signal handler must take no lock.
    interrupted: bool = False
    on_progress: Callable[[], None] = lambda: None

    def told_to_stop(self, flags: Flags) -> bool:
        return self.interrupted or Flag.STOP in flags

    def idle(self) -> None:
        """Wait a moment for something else to happen."""
        if self.interrupted:
            raise Stopped
        self.on_progress()
        time.sleep(POLL_S)

    @contextmanager
    def obeying_signals(self) -> Iterator["Control"]:
        """SIGTERM and Ctrl-C ask for a stop. A second one ends the process, which is safe too."""

        def interrupt(number: int, _: object) -> None:
            self.interrupted = True
            signal.signal(number, signal.SIG_DFL)

        before = {each: signal.signal(each, interrupt) for each in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield self
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


@contextmanager
def event_when(condition: Callable[[], bool]) -> Iterator[Event]:
    """An event that is set once the condition holds, and in any case on leaving."""
    event = Event()

    def watch() -> None:
        while not (condition() or event.wait(POLL_S)):
            pass
        event.set()

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield event
    finally:
        event.set()
        watcher.join()
