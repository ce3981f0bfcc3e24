"""Finds numbers and other wanted parts in what a program or a model wrote."""

import re

from rsi.tasks.faults import shown
from rsi.tasks.task import Invalid

NUMBER = r"[-+−]?(?:\d+(?:,\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"  # noqa: RUF001
NUMBER_ALONE = re.compile(rf"(?<![\w.]){NUMBER}")
_QUOTED_CHARS = 160
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def as_number(text: str) -> float:
    """Commas may part thousands. A decimal comma is refused, as 1,234 could be either."""
    plain = text.strip().replace("\N{MINUS SIGN}", "-")
    try:
        return float(plain.replace(",", "") if _THOUSANDS.fullmatch(plain) else plain)
    except ValueError:
        raise Invalid(f"{shown(text)} is not a number such as 1234.5") from None


def extracted(pattern: str, text: str) -> str:
    """The last match, or its group if it has one."""
    if not (found := re.findall(pattern, text, re.MULTILINE)):
        raise Invalid(f"nothing in {ending(text)} matches {pattern}")
    return str(found[-1])


def ending(text: str) -> str:
    tail = " ".join(text[-8 * _QUOTED_CHARS :].split())
    return repr(tail if len(tail) <= _QUOTED_CHARS else "…" + tail[-_QUOTED_CHARS:])
