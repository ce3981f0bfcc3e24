"""Numbers that a solver marks for tuning: `RATE = 0.3  # rsi:tune 0 1`."""

import math
import re
from dataclasses import dataclass

from rsi.propose.regions import BadMarkers
from rsi.propose.text import Text, is_binary
from rsi.trees.tree import File

_NUMBER = r"(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
MARK = re.compile(r"""(?:#|//|/\*|--|%)\s*rsi:tune\b(?P<range>[^"'`*]*)(?:\*/\s*)?$""")
VALUE = re.compile(rf"(?<![\w.])(?P<digits>{_NUMBER})[\s,;:)\]}}]*$")
SIGN = re.compile(r"(?:^|[=(,:\[{<>*/]|return)\s*-$")
NAME = re.compile(r"""([^\W\d][\w.]*)["']?\s*(?::\s*\w+\s*)?[=:]""")
LONGEST_LINE = 500
UNRANGED = 4  # with no range, a constant moves within this factor of its value


@dataclass(frozen=True)
class Constant:
    name: str
    path: str
    line: int
    span: tuple[int, int]  # of the number, within the line
    value: float
    low: float
    high: float
    log: bool
    whole: bool

    def moved(self, share: float) -> float:
        """The value after a step of this share of the range, which it does not leave."""
        start = min(max(self.value, self.low), self.high)
        if self.log:
            value = start * (self.high / self.low) ** share
        else:
            value = start + (self.high - self.low) * share
        if self.whole:
            value = max(round(value), start + 1) if share > 0 else min(round(value), start - 1)
        else:
            value = round(value, 2 - math.floor(math.log10(abs(value - start) or 1)))
        return min(max(value, self.low), self.high)

    def spelt(self, value: float) -> str:
        return str(round(value)) if self.whole else repr(float(value))

    def written(self, file: File, number: str) -> File:
        text, (start, stop) = Text.of(file), self.span
        line = text.lines[self.line]
        return text.splice(self.line, self.line + 1, [line[:start] + number + line[stop:]]).file()


def constants_in(path: str, file: File) -> list[Constant]:
    if b"rsi:tune" not in file.data or is_binary(file):
        return []
    return [
        _constant(path, row, line[: mark.start()], mark["range"].split())
        for row, line in enumerate(Text.of(file).lines)
        if len(line) <= LONGEST_LINE and (mark := MARK.search(line))
    ]


def _constant(path: str, row: int, code: str, words: list[str]) -> Constant:
    place = f"{path}:{row + 1}"
    if not (found := VALUE.search(code)):
        raise BadMarkers(f"{place}: no number comes just before rsi:tune; move the comment")
    start, stop = found.span("digits")
    start -= bool(SIGN.search(code[:start]))
    log, words = words[-1:] == ["log"], [word for word in words if word != "log"]
    try:
        value = float(code[start:stop])
        low, high = map(float, words) if words else sorted((value / UNRANGED, value * UNRANGED))
    except ValueError:
        value = low = high = math.nan
    if not (low < high and math.isfinite(high - low + value)) or (log and low <= 0):
        raise BadMarkers(
            f"{place}: write rsi:tune LOW HIGH with LOW below HIGH, or rsi:tune LOW HIGH log "
            "with LOW above 0"
        )
    whole = all(word.lstrip("-").replace("_", "").isdigit() for word in (found["digits"], *words))
    if whole:
        low, high = math.ceil(low), math.floor(high)
    name = names[-1] if (names := NAME.findall(code[:start])) else place
    log = log or (not words and low > 0)
    return Constant(name, path, row, (start, stop), value, low, high, log, whole)
