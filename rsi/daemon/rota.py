"""When the next attempt at a round is due. It is kept on disk, so a restart loses no turn."""

import time
from datetime import UTC, datetime, timedelta

from rsi.daemon.alarm import Alarm
from rsi.daemon.herald import tolerating
from rsi.settings.schedule import ScheduleSettings
from rsi.store.duty import Duty, read_duty, write_duty
from rsi.store.workspace import Workspace

_WRONG_CLOCK = timedelta(days=1)  # a step back by more is a repair, and is not waited out


class Rota:
    def __init__(self, workspace: Workspace, schedule: ScheduleSettings) -> None:
        self._workspace = workspace
        self.duty = read_duty(workspace) or Duty()
        self._held_until = 0.0
        self.follow(schedule)

    def follow(self, schedule: ScheduleSettings) -> None:
        """A new timetable starts now: the times that it names in the past were never owed."""
        self._schedule = schedule
        timetable = "continuous" if schedule.continuous else f"{schedule.cron} in {schedule.zone}"
        since = self.duty.since if timetable == self.duty.timetable else None
        self._set_alarm(since or datetime.now(UTC), timetable=timetable, started=None)

    def is_due(self) -> bool:
        """Asking takes the turn, and with it every earlier one that was missed."""
        if self._wait_s > 0:
            return False
        if self.duty.owed or self._schedule.continuous:
            return True
        now = datetime.now(UTC)
        if self.duty.since and self.duty.since - now > _WRONG_CLOCK:
            self._set_alarm(now)
        return self._alarm.rang()

    def begin(self, round: int | None) -> None:
        now = datetime.now(UTC)
        since = self.duty.since if self.duty.owed else now
        self.note(owed=True, round=round, started=now, since=since)

    def end(self, rest_s: float) -> None:
        self.wait(rest_s, owed=False, round=None, failures=0, failure="")

    def wait(self, seconds: float, **changes: object) -> None:
        """No attempt starts for this long, whatever is owed."""
        self._held_until = _uptime() + seconds
        self._update(self.duty.model_copy(update=changes | {"started": None}))

    def hurry(self) -> None:
        if self._wait_s > 0:
            self.wait(0)

    def note(self, **changes: object) -> None:
        self._save(self.duty.model_copy(update=changes))

    @property
    def _wait_s(self) -> float:
        return self._held_until - _uptime()

    def _set_alarm(self, since: datetime, **changes: object) -> None:
        self._alarm = Alarm(self._schedule, since)
        self._update(self.duty.model_copy(update=changes | {"since": since}))

    def _update(self, duty: Duty) -> None:
        soonest = datetime.now(UTC) + timedelta(seconds=max(0, self._wait_s))
        due = soonest if duty.owed or self._schedule.continuous else self._alarm.due
        self._save(duty.model_copy(update={"due": due}))

    def _save(self, duty: Duty) -> None:
        self.duty = duty
        with tolerating("save the schedule's state"):
            write_duty(self._workspace, duty)


def _uptime() -> float:
    """It counts the time spent suspended, and is deaf to changes of the clock."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
