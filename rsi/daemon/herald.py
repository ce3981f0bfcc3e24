"""Everything that the daemon tells the world. No failure to tell stops the loop."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import structlog

from rsi.daemon.errand import GRACE_S, explained, run_apart
from rsi.daemon.metrics import write_metrics
from rsi.daemon.notify import addresses, send
from rsi.daemon.systemd import Supervisor
from rsi.errors import RsiError, Stopped
from rsi.loop.control import Control
from rsi.settings.notify import NotifySettings, Topic
from rsi.store.duty import Duty
from rsi.store.record import Round
from rsi.store.workspace import Workspace

log = structlog.get_logger()

PATIENCE_S = 300
REPORT_EVERY_S = 60
_TITLES: dict[Topic, str] = {
    "keep": "a new generation",
    "cap": "a spend cap is reached",
    "pause": "paused",
    "fault": "a round is held up",
}


@dataclass
class Herald:
    workspace: Workspace
    control: Control
    supervisor: Supervisor
    settings: NotifySettings
    _shown: tuple[object, ...] = ()
    _report_is_stale: bool = False
    _next_report: float = 0.0

    def show(self, activity: str, duty: Duty, *others: object) -> None:
        """In the status line and the metrics, if anything has changed."""
        if self._shown == (shown := (activity, duty, self.settings, *others)):
            return
        self._shown = shown
        self.supervisor.status(activity)
        with tolerating("write the metrics"):
            write_metrics(self.workspace, duty, self.settings.metrics_path(self.workspace.root))

    def tell(self, topic: Topic, body: str) -> None:
        if topic in self.settings.on and addresses(self.settings):
            title = f"rsi, {self.workspace.root.name}: {_TITLES[topic]}"
            self._apart("notify", partial(send, self.settings, title, body, bad=topic != "keep"))

    def report(self, round: Round) -> None:
        self._report_is_stale = True
        if round.generation:
            self._next_report = 0.0
        self.refresh_report()

    def refresh_report(self) -> None:
        """If it is stale. Quick rounds share one, so that drawing it cannot outweigh them."""
        ripe = self._report_is_stale and time.monotonic() >= self._next_report
        if ripe and not self.control.interrupted:
            self._report_is_stale, self._next_report = False, time.monotonic() + REPORT_EVERY_S
            self._apart("refresh the report", partial(_write_report, self.workspace), grace_s=0)

    def _apart(self, what: str, work: Callable[[], None], grace_s: float = GRACE_S) -> None:
        with tolerating(what), suppress(Stopped), self.supervisor.allowing(PATIENCE_S):
            run_apart(work, self.control, PATIENCE_S, grace_s=grace_s)


@contextmanager
def tolerating(what: str) -> Iterator[None]:
    try:
        yield
    except (RsiError, OSError) as error:
        log.warning(f"Could not {what}: {explained(error)}")


def _write_report(workspace: Workspace) -> None:
    from rsi.report.page import write_report

    write_report(workspace)
