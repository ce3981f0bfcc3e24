"""The schedule, on APScheduler."""

from datetime import UTC, datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.base import BaseScheduler
from apscheduler.triggers.base import BaseTrigger

from rsi.settings.schedule import ScheduleSettings


class Alarm:
    """Rings once, however many of its times have passed since it was last asked."""

    def __init__(self, schedule: ScheduleSettings, since: datetime) -> None:
        self._rang = False
        self._scheduler = _Polled(timezone=UTC, executors={"default": DebugExecutor()})
        self._scheduler.start()
        self._job = self._scheduler.add_job(
            self._ring,
            _Crontab(schedule),
            next_run_time=schedule.next_after(since),
            coalesce=True,
            misfire_grace_time=None,
        )

    @property
    def due(self) -> datetime:
        due: datetime = self._job.next_run_time
        return due

    def rang(self) -> bool:
        self._rang = False
        self._scheduler.poll()
        return self._rang

    def _ring(self) -> None:
        self._rang = True


class _Crontab(BaseTrigger):  # type: ignore[misc]
    """The stock trigger numbers and joins days unlike cron, and fires twice in a repeated hour."""

    def __init__(self, schedule: ScheduleSettings) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return self._schedule.next_after(max(previous or now, now))


class _Polled(BaseScheduler):  # type: ignore[misc]
    """It has no thread, so the daemon may fork, and no timer that a suspended machine delays."""

    def poll(self) -> None:
        self._process_jobs()

    def wakeup(self) -> None:
        pass

    def shutdown(self, wait: bool = True) -> None:
        super().shutdown(wait)
