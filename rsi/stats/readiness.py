"""The statistical half of ready_guard: is the working line's claim worth hidden runs?"""

from dataclasses import dataclass
from typing import Literal

from rsi.stats.plan import S
from rsi.stats.pool import Readings
from rsi.stats.rule import Rule, resolution


@dataclass(frozen=True)
class Claim:
    """The working line against the incumbent, shrunk for selection."""

    gain: float
    error: float
    saving: float  # the share of the cost that it clearly saves; 0 if none
    paired_sd: float | None  # of one instance's difference from the incumbent


@dataclass(frozen=True)
class Readiness:
    """Whether the gate could see the claim, and the odds to file if it is sent."""

    look: Literal["first look", "second look"] | None  # where it is detectable, if anywhere
    reason: str  # a clause with its numbers
    chance: float  # of a keep
    gain: float
    saving: float

    @property
    def ready(self) -> bool:
        return self.look is not None


def assess(claim: Claim | None, pool: Readings[S], rule: Rule) -> Readiness:
    """Hold a claim against what the gate can detect with this pool."""
    if claim is None:
        return Readiness(None, "no proposal has earned a place in the working line", 0.0, 0.0, 0.0)
    gate = resolution(pool, rule, claim.paired_sd)
    reason = f"claims {claim.gain:+.3g}; the gate needs {gate.mde:+.3g}"
    return Readiness(gate.detects(claim.gain), reason, gate.chance(claim.gain), claim.gain, 0.0)
