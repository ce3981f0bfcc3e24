"""[notify]: how the operator is told."""

from pathlib import Path
from typing import Literal, get_args

from pydantic import Field, SecretStr, field_validator

from rsi.settings.table import Table

URLS_ENV = "RSI_NOTIFY_URLS"
Topic = Literal["keep", "cap", "pause", "fault"]


class NotifySettings(Table):
    urls: tuple[SecretStr, ...] = Field(
        (), description=f"Apprise addresses. Put any that holds a token in `{URLS_ENV}` instead."
    )
    on: tuple[Topic, ...] = Field(get_args(Topic), description="What the daemon sends word of.")
    metrics_file: Path = Field(
        Path("results/metrics.prom"), description="The Prometheus text file that the daemon keeps."
    )

    def metrics_path(self, root: Path) -> Path:
        return root / self.metrics_file

    @field_validator("metrics_file")
    @classmethod
    def _check_metrics_file(cls, path: Path) -> Path:
        # The collector reads no other, and no other file of the user's can be overwritten.
        if path.suffix != ".prom":
            raise ValueError("name a file that ends in .prom")
        try:
            return path.expanduser()
        except RuntimeError:
            raise ValueError("there is no such home folder; give the full path") from None
