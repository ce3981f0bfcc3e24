"""One line of what `rsi check` says."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    part: str
    state: Literal["ok", "warning", "fault"]
    detail: str
