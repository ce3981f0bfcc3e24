"""The statistical half of ready_guard: is the working line's claim worth hidden runs?"""

import math
from dataclasses import dataclass
from typing import Literal

from rsi.stats.plan import S
from rsi.stats.pool import Readings
from rsi.stats.rule import LEAST_SAVING, SCREEN, Resolution, Rule, resolution, total
from rsi.text import signed, unsigned

SURE = 1.5
"""Errors by which a claim must stand out. Each line sent is one more chance of a false keep."""

CHEAPER_CHANCE = 0.7
"""How often the gate is designed to keep a clear saving at equal quality."""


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


def assess(
    claim: Claim | None, pool: Readings[S], rule: Rule, budget: int | None = None
) -> Readiness:
    """Hold a claim against what the gate can detect with this pool, in `budget` runs if given."""
    if claim is None:
        return Readiness(None, "practice has nothing new to claim", 0.0, 0.0, 0.0)
    gain, saving = claim.gain, claim.saving if claim.saving >= LEAST_SAVING else 0.0
    if budget is not None and budget < (screen := total(SCREEN, len(pool.tasks))):
        reason = f"the gate's screen takes {screen} runs, and {budget} are left"
        return Readiness(None, reason, 0.0, gain, saving)

    gate = resolution(pool, rule, claim.paired_sd, budget)
    look, chance = gate.detects(gain), _chance(claim, gate)
    reason = f"claims {signed(gain)}; the gate needs {signed(gate.second_mde or gate.mde)}"
    if gain <= 0:
        reason = "claims no gain"
    elif look and gain < SURE * claim.error:
        look, reason = None, f"claims {signed(gain)}, but give or take {unsigned(claim.error)}"
    if saving and gain >= -gate.margin / 2:
        reason += f", or a saving of {_least_saving(gate):.0%} where it claims {saving:.0%}"
        if saving >= _least_saving(gate):
            look, chance = look or "first look", max(chance, CHEAPER_CHANCE)
    return Readiness(look, reason, chance, gain, saving)


def _chance(claim: Claim, gate: Resolution) -> float:
    """Averaged over what the true gain may be, by three-point Gauss-Hermite quadrature."""
    reach = math.sqrt(3) * claim.error
    low, middle, high = (gate.chance(claim.gain + step) for step in (-reach, 0, reach))
    return (low + 4 * middle + high) / 6


def _least_saving(gate: Resolution) -> float:
    """The gate's figure counts the instance's share of the cost as noise, which pairing removes."""
    return max(LEAST_SAVING, gate.saving_mde / 2)
