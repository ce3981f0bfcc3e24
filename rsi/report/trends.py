"""Two patterns that the eye finds in any noise: keeps that speed up, and scores that sink."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist, fmean
from typing import Literal

from rsi.stats.verdict import LEVEL
from rsi.store.record import Generation, Reading, Record, Round

FALSE_ALARM = 0.01
"""How often chance alone may pass for a trend. It is strict, since every round looks again."""

FEWEST_KEEPS = 5
FEWEST_READINGS = 3
_RECENT_READINGS = 60
_quantile = NormalDist().inv_cdf


@dataclass(frozen=True)
class Pace:
    finding: Literal["too early", "steady", "compounding", "slowing"]
    decided_per_keep: tuple[int, ...]  # oldest first, each keep's own verdict included
    decided_since: int


@dataclass(frozen=True)
class Decay:
    finding: Literal["too early", "level", "noise", "decay"]
    readings: int
    fall: float = 0.0  # at the point where the scores fall most clearly
    since: int | None = None  # the first round after that point


def pace(record: Record) -> Pace:
    """Compounding takes keeps that come in fewer verdicts, and more gain a round as well.

    Fewer verdicts alone prove nothing: the keeps may have shrunk, or candidates grown rare.
    """
    worked = [r for r in record.rounds if r.kind == "propose" and _had_its_chance(r)]
    decided = [round for round in worked if round.decided]
    ends = [0, *(place for place, round in enumerate(decided, 1) if round.outcome == "kept")]
    counts = tuple(end - start for start, end in pairwise(ends)), len(decided) - ends[-1]
    if len(ends) <= FEWEST_KEEPS:
        return Pace("too early", *counts)
    bar, half = _quantile(1 - FALSE_ALARM), len(worked) // 2
    if _lateness(decided) > bar and _yield(worked[half:]) > _yield(worked[:half]):
        return Pace("compounding", *counts)
    return Pace("slowing" if _lateness(worked) < -bar else "steady", *counts)


def _had_its_chance(round: Round) -> bool:
    return round.outcome in ("kept", "rolled-back", "not-ready")


def _lateness(rounds: Sequence[Round]) -> float:
    """Wilcoxon's rank sum of the keeps' places, as a z: positive if they crowd towards the end."""
    places = [place for place, round in enumerate(rounds, 1) if round.outcome == "kept"]
    n, k = len(rounds), len(places)
    variance = k * (n - k) * (n + 1) / 12
    return (sum(places) - k * (n + 1) / 2) / math.sqrt(variance) if variance else 0.0


def _yield(rounds: Sequence[Round]) -> float:
    return fmean(r.verdict.gain if r.verdict and r.outcome == "kept" else 0.0 for r in rounds)


def decay(generation: Generation) -> Decay:
    """Try every point in the readings for a fall, with Bonferroni's correction for trying.

    The runs that won the keep are in no reading, so the luck in them cannot pass for decay.
    """
    readings = comparable_readings(generation)[-_RECENT_READINGS:]
    if (n := len(readings)) < FEWEST_READINGS:
        return Decay("too early", n)
    scores = [reading.score for reading in readings]
    falls = {cut: fmean(scores[:cut]) - fmean(scores[cut:]) for cut in range(1, n)}
    clarity = {cut: fall / math.sqrt(1 / cut + 1 / (n - cut)) for cut, fall in falls.items()}
    cut = max(clarity, key=clarity.__getitem__)
    if falls[cut] <= 0 or math.isclose(min(scores), max(scores)):
        return Decay("level", n)
    real = clarity[cut] > _quantile(1 - FALSE_ALARM / (n - 1)) * _noise(readings, cut)
    return Decay("decay" if real else "noise", n, falls[cut], readings[cut].round)


def _noise(readings: Sequence[Reading], cut: int) -> float:
    """Of one reading: its own error, or the scatter on each side of the cut if that is larger."""
    sides = [[reading.score for reading in side] for side in (readings[:cut], readings[cut:])]
    means = [fmean(side) for side in sides]
    squares = sum((x - mean) ** 2 for side, mean in zip(sides, means, strict=True) for x in side)
    stated = fmean(reading_error(reading) ** 2 for reading in readings)
    return math.sqrt(max(stated, squares / (len(readings) - 2)))


def comparable_readings(generation: Generation) -> list[Reading]:
    """Those that have an interval, and were taken on the same tasks and limits as the latest."""
    readings = generation.readings
    return [r for r in readings if r.interval and r.conditions == readings[-1].conditions]


def reading_error(reading: Reading) -> float:
    """A little too large, since the interval came from Student's t."""
    assert reading.interval
    low, high = reading.interval
    return (high - low) / 2 / _quantile((1 + LEVEL) / 2)
