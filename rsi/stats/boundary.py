"""When there is evidence enough: the triangular test (Anderson 1960; Whitehead 1997, ch. 4).

Evidence is `z`, the gain over its standard error, and `information`, the number of runs against
a perfectly known incumbent that would give that standard error. Neither has a unit. The error
rates hold where the measured gain is near normal, and whatever the moments chosen to look.
"""

import math
from dataclasses import dataclass

from scipy.special import expit, ndtri

POWER = 0.90
OVERSHOOT = 0.583
"""Looks come in steps, so a path passes a boundary unseen; Siegmund (1985) draws it in by this."""


@dataclass(frozen=True, slots=True)
class Triangle:
    """Two lines that meet: z * sqrt(information) = ±height + (1 or 3) * slope * information."""

    false_keep: float
    height: float
    slope: float

    @classmethod
    def aimed_at(cls, effect: float, false_keep: float) -> "Triangle":
        """The test that keeps a gain of `effect` noise sds nine times in ten."""
        sure = -float(ndtri(false_keep))
        mirror = effect * 2 * sure / (sure + float(ndtri(POWER)))  # missed as rarely as 0 is kept
        return cls(false_keep, 2 * math.log(0.5 / false_keep) / mirror, mirror / 4)

    @property
    def apex(self) -> float:
        """The information at which the lines meet."""
        return self.height / self.slope

    def bars(self, information: float, step: float) -> tuple[float, float]:
        """The z at or below which to refuse, and the z at or above which to keep."""
        height = self.height - OVERSHOOT * math.sqrt(max(step, 0))
        middle = 2 * self.slope * information
        half = max(height - self.slope * information, 0)
        root = math.sqrt(information)
        if half == 0:
            return (self.last_bar(information),) * 2
        return (middle - half) / root, max((middle + half) / root, self.last_bar(information))

    def last_bar(self, information: float) -> float:
        """The z to keep at when no further run will be made.

        It rises from a single test's bar to the apex's as earlier looks use up the error rate.
        The interpolation is ours, and is checked by simulation in the tests.
        """
        single = -float(ndtri(self.false_keep))
        at_apex = 2 * self.slope * math.sqrt(self.apex)
        return single + (at_apex - single) * min(information / self.apex, 1)

    def chance(self, effect: float) -> float:
        """How often a true gain of `effect` noise sds is kept; logistic to within a point or so."""
        return float(expit(math.log(1 / self.false_keep - 1) * (effect / (2 * self.slope) - 1)))
