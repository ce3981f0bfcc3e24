"""`rsi daemon`: wait for a round to come due, have it played, and deal with how it ended."""

import os
import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import structlog

from rsi.daemon.errand import explained, run_apart
from rsi.daemon.herald import Herald
from rsi.daemon.rota import Rota
from rsi.daemon.systemd import Supervisor, load_credentials
from rsi.daemon.watch import Watch
from rsi.errors import RsiError, Stopped
from rsi.loop.conduct import next_round
from rsi.loop.control import Control
from rsi.loop.turn import writing
from rsi.report import words
from rsi.runs.limits import LONGEST_STRETCH
from rsi.settings.file import Settings
from rsi.settings.secrets import without_secrets
from rsi.store.duty import SELF_PAUSE
from rsi.store.flags import Flag, Flags
from rsi.store.ledger import Ledger, require_ledger
from rsi.store.lock import sole_daemon
from rsi.store.record import Round
from rsi.store.workspace import Workspace
from rsi.text import counted, one_line

log = structlog.get_logger()

TICK_S = 0.5
SLACK_S = 1800  # for the steps that have no time-out of their own, such as a grader or a download


def serve(workspace: Workspace, control: Control) -> None:
    """Until a signal says to stop."""
    supervisor = Supervisor(os.environ)
    control.on_progress = supervisor.progress
    load_credentials(os.environ)
    require_ledger(workspace)
    workspace.make_private_folders()
    with sole_daemon(workspace.vault):
        daemon = _Daemon(workspace, control, supervisor)
        supervisor.ready()
        with suppress(Stopped):
            daemon.run()
        supervisor.stopping()
    log.info("The daemon has stopped")
    daemon.show("Stopped")


def patience_s(settings: Settings) -> float:
    """The longest that a sound round may go without storing a run or a call."""
    return settings.proposer.timeout_s + LONGEST_STRETCH * settings.solver.timeout_s + SLACK_S


class _Daemon:
    def __init__(self, workspace: Workspace, control: Control, supervisor: Supervisor) -> None:
        self._workspace, self._control, self._supervisor = workspace, control, supervisor
        self._flags = Flags(workspace)
        self._watch = Watch(workspace)
        self._rota = Rota(workspace, self._watch.settings.schedule)
        self._herald = Herald(workspace, control, supervisor, self._watch.settings.notify)
        self._said = self._fault_told = ""

    def run(self) -> None:
        log.info(f"The daemon is process {os.getpid()}; schedule: {self._rota.duty.timetable}")
        self._take_up()
        while not self._control.interrupted:
            self._control.on_progress()
            self._heed_the_operator()
            if not (self._watch.fault or self._watch.halt) and self._rota.is_due():
                self._attempt()
            else:
                self._idle()

    def show(self, activity: str) -> None:
        self._herald.show(activity, self._rota.duty, self._watch.flags)

    def _take_up(self) -> None:
        """Whatever the last process left half done is finished now, however it ended."""
        with writing(self._workspace, self._control) as ledger:
            if opened := ledger.rounds.open():
                self._rota.wait(0, owed=True, round=opened.number)

    def _heed_the_operator(self) -> None:
        before = self._watch.settings
        if not self._watch.changed():
            return
        self._rota.hurry()  # what failed may have been mended
        if (settings := self._watch.settings) != before:
            log.info("rsi.toml has changed, and applies from the next round")
            self._rota.follow(settings.schedule)
            self._herald.settings = settings.notify

    def _idle(self) -> None:
        fault, halt, due = self._watch.fault, self._watch.halt, self._rota.duty.due
        assert due
        zone = self._watch.settings.schedule.zone
        if fault:
            activity = f"No round starts until this is mended: {fault}"
        elif halt:
            activity = f"Waiting for `rsi resume`: {halt}"
        else:
            activity = f"The next round is at {due.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
        if activity != self._said:
            self._said = activity
            (log.error if fault else log.info)(activity)
        self.show(activity)
        # Not before a round is due, since a file that is being edited is often broken.
        if fault != self._fault_told and due.timestamp() <= time.time():
            self._fault_told = fault
            if fault:
                self._herald.tell("fault", activity)
        self._herald.refresh_report()
        time.sleep(TICK_S)

    def _attempt(self) -> None:
        self._said = self._fault_told = ""
        number, played = self._owed_round()
        with structlog.contextvars.bound_contextvars(round=number):
            self._rota.begin(number)
            self.show(f"Round {number} is under way" if number else "Starting a round")
            work = partial(self._publish, played) if played else self._play
            patience = patience_s(self._watch.settings)
            try:
                with self._supervisor.allowing(patience):
                    round = run_apart(work, self._control, patience, halted=self._stop_is_on)
            except Stopped:
                round = None
            except (RsiError, OSError) as error:
                self._back_off(explained(error))
                return
        if round:
            self._close(round)
        else:
            self._rota.wait(0)

    def _owed_round(self) -> tuple[int | None, Round | None]:
        """Its number, and the round itself if it ended just before the last attempt died."""
        owed = self._rota.duty.round
        try:
            with Ledger(self._workspace) as ledger:
                last = ledger.rounds.last()
        except (RsiError, OSError):
            return owed, None  # the attempt will say what is wrong with the ledger
        if last is None:
            return 1, None
        played = last.kind == "propose" and last.outcome not in ("failed", "abandoned")
        if played and owed and last.number >= owed:
            return last.number, last
        return last.number + 1, None

    def _play(self) -> Round | None:
        np.random.seed()  # or task code would meet the same stream in every fork
        return next_round(self._workspace, self._control)

    def _publish(self, round: Round) -> Round:
        with writing(self._workspace, self._control):
            return round

    def _stop_is_on(self) -> bool:
        return Flag.STOP in self._flags

    def _close(self, round: Round) -> None:
        """The turn is given up last, so a kill may repeat a message but cannot lose one."""
        with structlog.contextvars.bound_contextvars(round=round.number):
            if round.outcome == "failed":
                self._back_off(round.reason)
                self._herald.report(round)
                return
            log.info(words.verdict(round), outcome=round.outcome, runs=round.runs, usd=round.usd)
            self._herald.report(round)
            if round.outcome == "kept":
                self._herald.tell("keep", f"Round {round.number}. {words.verdict(round)}")
            schedule = self._watch.settings.schedule
            rest_s = max(schedule.rest_s, self._heed_cap(round))
            self._rota.end(rest_s if schedule.continuous else 0)

    def _heed_cap(self, round: Round) -> float:
        """Returns the seconds until there is money again."""
        if not round.cap:
            return 0
        now = datetime.now(self._watch.settings.schedule.zone)
        if (news := f"{now.date()} {round.cap.split()[0]}") != self._rota.duty.cap_told:
            self._herald.tell("cap", round.cap)
            self._rota.note(cap_told=news)
        if "usd_per_day" in round.cap:
            midnight = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
            return midnight.timestamp() - now.timestamp()
        if not round.proposals and not round.decided:
            self._pause(round.cap)  # no later round would get further
        return 0

    def _back_off(self, reason: str) -> None:
        schedule, failures = self._watch.settings.schedule, self._rota.duty.failures + 1
        reason = one_line(without_secrets(reason), 1000)
        log.error(f"Failed: {reason}", failures=failures)
        self._rota.wait(schedule.back_off_s(failures), failures=failures, failure=reason)
        if failures >= schedule.pause_after:
            self._pause(f"{counted(failures, 'failure')} in a row: {reason}")

    def _pause(self, reason: str) -> None:
        why = f"{SELF_PAUSE}: {reason}. Then `rsi resume`"
        try:
            self._flags.set(Flag.PAUSE, why)
        except OSError as error:  # the disk may be why; the back-off goes on instead
            log.warning(f"Could not set flags/PAUSE: {explained(error)}")
            self._herald.tell("fault", reason)
            return
        log.error(why)
        self._rota.note(failures=0, failure="")
        self._herald.tell("pause", why)
