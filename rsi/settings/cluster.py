"""[cluster]: the Dask cluster that makes the runs, if there is one."""

from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from rsi.settings.table import Table

AUTHORITY, MEMBER = "ca.pem", "member.pem"


class ClusterSettings(Table):
    scheduler: str | None = Field(
        None, description="A Dask scheduler's `tls://HOST:PORT`; without one, runs are made here."
    )
    certificates: Path = Field(
        Path(".rsi/cluster"), description=f"The folder that holds `{AUTHORITY}` and `{MEMBER}`."
    )

    @field_validator("scheduler")
    @classmethod
    def _is_encrypted(cls, scheduler: str) -> str:
        address = urlsplit(scheduler.strip())
        if address.scheme != "tls" or not (address.hostname and address.port):
            raise ValueError(
                'write it as "tls://HOST:PORT"; a scheduler without TLS runs anyone\'s code '
                "unconfined, so see `rsi cluster certificates`"
            )
        return f"tls://{address.netloc}"
