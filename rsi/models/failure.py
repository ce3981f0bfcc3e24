"""What a failed attempt means: its cause and fix, whether to try again, and whether it cost."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from rsi.models.chat import Flaw

RETRIES = 5
LONGEST_WAIT_S = 120
LONGEST_QUOTE = 240
PASSING = {402, 408, 409, 429, *range(500, 600)}
TURNED_AWAY = (503, 529)  # unlike other server errors, these come before any work
CROWDED = (429, 529)

OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
    r"|exceeds? (the )?(available )?context|longer than the context|request_too_large",
    re.IGNORECASE,
)
NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|spend.limit|usage_limit_exceeded|API usage limits",
    re.IGNORECASE,
)


@dataclass
class Failure(Exception):
    cause: str
    fix: str
    retries: int = 0
    billed: bool = False  # it may have cost money
    wait_s: float | None = None  # as the server asked
    flaw: Flaw | None = None  # set if the model was reached, and its reply is at fault
    crowded: bool = False  # fewer calls at a time may help

    def __str__(self) -> str:
        return f"{self.cause}; {self.fix}"


def too_long(cause: str) -> Failure:
    fix = "give the model a larger context (Ollama: OLLAMA_CONTEXT_LENGTH; local: context_tokens)"
    return Failure(cause, fix, flaw="too-long")


def diagnose(
    status: int, headers: Mapping[str, str], body: str, key_env: str | None, now: float
) -> Failure:
    cause = f"HTTP {status}, {quote(body)}"
    wait_s = retry_after(headers, now)
    if status != 429 and OVERFLOW.search(body):
        return too_long(cause)
    if NO_CREDIT.search(body) or (status == 402 and wait_s is None):
        return Failure(cause, "add credit, or raise the spend limit with the provider")
    billed = status == 408 or (status >= 500 and status not in TURNED_AWAY)
    if wait_s is not None and wait_s > LONGEST_WAIT_S:
        return Failure(cause, f"try again in {wait_s:.0f} s, as the server asks", billed=billed)
    advice = headers.get("x-should-retry")
    passing = advice == "true" or (status in PASSING and advice != "false")
    retries = RETRIES if passing else 0
    return Failure(cause, _fix(status, key_env), retries, billed, wait_s, crowded=status in CROWDED)


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """Seconds to wait, from milliseconds, seconds or an HTTP date."""
    for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(mktime_tz(date) - now, 0)
    return None


def quote(body: str) -> str:
    """What a server said, as one short line that is safe on a terminal."""
    said: Any = body
    with suppress(ValueError, RecursionError):
        said = json.loads(body)
    for key in "error", "message", "detail":
        if isinstance(said, dict):
            said = said.get(key) or said
    words = " ".join(str(said).split())[:LONGEST_QUOTE]
    return repr(words) if words else "with no message"


def _fix(status: int, key_env: str | None) -> str:
    if status in (401, 403):
        return f"check the key in {key_env}" if key_env else "name a key with api_key_env"
    if status in (404, 405) or status < 400:
        return "check model, and base_url (an OpenAI-compatible one mostly ends in /v1)"
    if status in PASSING:
        return "try again later"
    return "check model and max_tokens"
