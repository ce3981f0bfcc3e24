from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.daemon.rota import Rota
from rsi.settings.schedule import ScheduleSettings
from rsi.store.workspace import Workspace

at = datetime.fromisoformat


def times(cron, start, count, zone="UTC"):
    schedule, moment = ScheduleSettings(cron=cron, timezone=zone), at(start)
    return [f"{(moment := schedule.next_after(moment)):%m-%d %H:%M}" for _ in range(count)]


@pytest.mark.parametrize("cron", ["0 0 * * 0", "0 0 * * 7", " 0  0\t* * Sun ", "@weekly"])
def test_sunday_is_what_crontab_calls_it(cron):
    assert times(cron, "2027-03-01T12:00Z", 2) == ["03-07 00:00", "03-14 00:00"]


def test_a_day_of_the_month_and_of_the_week_are_alternatives():
    days = [time[:5] for time in times("0 0 13 * 5", "2027-03-01T00:00Z", 4)]
    assert days == ["03-05", "03-12", "03-13", "03-19"]


def test_the_default_is_ten_each_morning_in_the_stated_zone():
    schedule = ScheduleSettings(timezone="Asia/Tokyo")
    assert schedule.next_after(at("2027-03-01T01:00Z")) == at("2027-03-02T10:00+09:00")


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("0 10 * *", "day of week"),
        ("0 0 10 * * *", "day of week"),
        ("@reboot", "continuous = true"),
        ("0 24 * * *", "bad hour"),
        ("0 0 31 2 *", "bad day-of-month"),
        ("0 0 */20 * 1L", "never comes"),
    ],
)
def test_a_line_that_is_no_schedule_is_refused(toy, cron, words):
    toy.configure(schedule={"cron": cron})
    assert words in toy.rsi("status", "--check", status=1).stdout


@given(
    zone=st.sampled_from(
        ["America/New_York", "Europe/London", "Australia/Lord_Howe", "Asia/Tokyo"]
    ),
    hour=st.integers(0, 3),
    minute=st.sampled_from([0, 15, 30]),
)
def test_a_daily_round_comes_once_a_day_all_year(zone, hour, minute):
    schedule = ScheduleSettings(cron=f"{minute} {hour} * * *", timezone=zone)
    moment = at("2027-01-01T00:00Z")
    days = [
        (moment := schedule.next_after(moment)).astimezone(schedule.zone).toordinal()
        for _ in range(365)
    ]
    assert days == list(range(days[0], days[0] + 365))


def test_the_wait_after_a_failure_doubles_up_to_six_hours():
    waits = [ScheduleSettings().back_off_s(failures) for failures in (1, 2, 3, 10, 5000)]
    assert waits == [60, 120, 240, 21600, 21600]


class Machine:
    """A rota on a wall clock that the test sets."""

    def __init__(self, folder, monkeypatch):
        machine, self.workspace = self, Workspace(folder)

        class Clock(datetime):
            @classmethod
            def now(cls, zone=None):
                return machine.now.astimezone(zone)

        for module in ("rsi.daemon.rota", "apscheduler.schedulers.base"):
            monkeypatch.setattr(f"{module}.datetime", Clock)

    def boot(self, now, cron="0 10 * * *", zone="UTC"):
        self.now = at(now)
        self.rota = Rota(self.workspace, ScheduleSettings(cron=cron, timezone=zone))

    def run(self, hours, since=None):
        """The times at which rounds start."""
        self.now, started = at(since) if since else self.now, []
        for _ in range(hours * 6):
            if self.rota.is_due():
                self.rota.begin(1)
                self.rota.end(0)
                started.append(f"{self.now.astimezone(UTC):%d %H:%M}")
            self.now += timedelta(minutes=10)
        return started


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


def test_rounds_missed_while_the_machine_was_off_run_once_at_start(machine):
    machine.boot("2027-03-01T12:00Z")
    assert machine.run(24) == ["02 10:00"]
    machine.boot("2027-03-09T15:00Z")
    assert machine.run(24) == ["09 15:00", "10 10:00"]
    machine.boot("2027-03-10T16:00Z")
    assert machine.run(1) == []


def test_a_repeated_hour_doubles_no_round_even_across_a_restart(machine):
    machine.boot("2027-11-07T04:00Z", "30 1 * * *", "America/New_York")
    assert machine.run(2) == ["07 05:30"]
    machine.boot("2027-11-07T06:00Z", "30 1 * * *", "America/New_York")
    assert machine.run(25) == ["08 06:30"]


def test_a_skipped_hour_drops_no_round(machine):
    machine.boot("2027-03-13T12:00Z", "30 2 * * *", "America/New_York")
    assert machine.run(48) == ["14 07:00", "15 06:30"]


def test_a_clock_that_is_set_back_or_forward_neither_doubles_nor_drops_a_round(machine):
    machine.boot("2027-03-01T09:00Z")
    assert machine.run(2) == ["01 10:00"]
    assert machine.run(6, since="2027-03-01T06:00Z") == []
    assert machine.run(2, since="2027-03-02T11:00Z") == ["02 11:00"]


def test_a_clock_that_was_years_ahead_is_not_waited_for(machine):
    machine.boot("2099-01-01T09:00Z")
    assert machine.run(3, since="2027-03-01T09:00Z") == ["01 10:00"]


def test_a_new_schedule_owes_nothing_for_the_past(machine):
    machine.boot("2027-03-01T09:00Z")
    machine.run(6)
    machine.rota.follow(ScheduleSettings(cron="0 11,17 * * *", timezone="UTC"))
    assert machine.run(3) == ["01 17:00"]
