"""[schedule]: when the daemon runs a round."""

from datetime import tzinfo
from zoneinfo import ZoneInfo

from pydantic import Field
from tzlocal import get_localzone

from rsi.settings.table import Table


class ScheduleSettings(Table):
    cron: str = Field("0 10 * * *", description="When a round starts, as a line of a crontab.")
    timezone: ZoneInfo | None = Field(
        None, description="The zone of `cron` and of the daily cap; by default, the machine's."
    )

    @property
    def zone(self) -> tzinfo:
        return self.timezone or get_localzone()
