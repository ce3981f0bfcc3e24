"""[schedule]: when the daemon runs a round."""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator
from tzlocal import get_localzone

from rsi.errors import UsageError
from rsi.settings.table import Table

LONGEST_WAIT_S = 6 * 3600
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FORM = 'give minute, hour, day of month, month and day of week, such as "0 10 * * 1-5"'


class ScheduleSettings(Table):
    cron: str = Field(
        "0 10 * * *", max_length=1000, description="When a round starts, as a line of a crontab."
    )
    timezone: ZoneInfo | None = Field(
        None, description="The zone of `cron` and of the daily cap; by default, the machine's."
    )
    continuous: bool = Field(False, description="Play one round after another, ignoring `cron`.")
    rest_s: NonNegativeFloat = Field(
        5, le=86400, description="The seconds between two rounds, when they are continuous."
    )
    retry_s: PositiveFloat = Field(
        60,
        le=LONGEST_WAIT_S,
        description="The wait after a failure. It doubles with each in a row, up to 6 hours.",
    )
    pause_after: PositiveInt = Field(
        10, le=1000, description="The failures in a row after which the daemon pauses itself."
    )

    @property
    def zone(self) -> tzinfo:
        try:
            return self.timezone or get_localzone()
        except (LookupError, ValueError) as error:
            raise UsageError(
                'the machine has no named time zone; set [schedule] timezone, such as "UTC"'
            ) from error

    def next_after(self, moment: datetime) -> datetime:
        """The first time that `cron` names after this one."""
        times = CronSim(self.cron, moment.astimezone(self.zone))
        # In an hour that the clocks repeat, the first may be one that has passed already.
        return next(time for time in times if time.timestamp() > moment.timestamp()).astimezone(UTC)

    def back_off_s(self, failures: int) -> float:
        return min(self.retry_s * 2.0 ** min(failures - 1, 64), LONGEST_WAIT_S)

    @field_validator("timezone", mode="wrap")
    @classmethod
    def _check_zone(cls, name: object, read: Callable[[object], object]) -> object:
        try:
            return read(name)
        except ValueError:
            raise ValueError('give a zone\'s name, such as "Europe/Berlin" or "UTC"') from None

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, line: str) -> str:
        fields = _NICKNAMES.get(line.strip().lower(), line).split()
        if len(fields) != 5:
            raise ValueError(f"{_FORM}; for rounds back to back, set continuous = true")
        try:
            next(CronSim(" ".join(fields), datetime.now(UTC)))
        except CronSimError as error:
            raise ValueError(f"{str(error).lower()}; {_FORM}") from None
        except StopIteration:
            raise ValueError(f"that day never comes; {_FORM}") from None
        return " ".join(fields)
