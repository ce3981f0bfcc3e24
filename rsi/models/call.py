"""The record of one model call, and the account that it is charged to."""

from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Usage:
    """Tokens, counted alike for every provider: cached ones are a part of `input`."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0


@dataclass(frozen=True)
class Receipt:
    """How one attempt ended. No field holds a key."""

    reply: str  # the raw body, or what a command printed
    usd: float
    seconds: float
    usage: Usage = field(default_factory=Usage)
    error: str | None = None


class Account(Protocol):
    """Money is reserved before each attempt; one that is never settled stays booked in full."""

    def reserve(self, model: str, request: str, usd: float) -> int:
        """Store the raw request and hold its worst-case price, or raise OutOfMoney."""

    def settle(self, call: int, receipt: Receipt) -> None: ...
