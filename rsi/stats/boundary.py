"""When there is evidence enough: a triangular test (Anderson 1960; Whitehead 1997).

Evidence is `z`, the gain over its standard error, and `information`, the number of runs against
a perfectly known incumbent that would give that standard error. Neither has a unit. The error
rates hold where the measured gain is near normal, whatever the moments chosen to look.
"""

import math
from dataclasses import dataclass

from scipy.special import ndtri

POWER = 0.90

OVERSHOOT = 0.583
"""Looks come in steps, so a path can pass a line unseen; Siegmund (1985) draws it in by this."""

KEEP_LINE = (1.0, 1.08)
REFUSE_LINE = (-0.775, 2.43)
"""Multiples of the height and the slope. Whitehead has (1, 1) and (-1, 3), but most candidates
are no better, so ours refuses sooner. The tests integrate its error rates."""


@dataclass(frozen=True, slots=True)
class Triangle:
    """Two lines that meet, in the plane of information and z * sqrt(information)."""

    false_keep: float
    height: float
    slope: float

    @classmethod
    def aimed_at(cls, effect: float, false_keep: float) -> "Triangle":
        """The test that keeps a gain of `effect` noise sds about nine times in ten."""
        sure = -float(ndtri(false_keep))
        mirror = effect * 2 * sure / (sure + float(ndtri(POWER)))  # missed as rarely as 0 is kept
        # The lines meet later than Whitehead's, which counts for more the rarer false keeps are.
        aim = false_keep * min(10 * false_keep, 1) ** 0.06
        return cls(false_keep, 2 * math.log(0.5 / aim) / mirror, mirror / 4)

    @property
    def apex(self) -> float:
        """The information at which the lines meet."""
        gap, closing = KEEP_LINE[0] - REFUSE_LINE[0], REFUSE_LINE[1] - KEEP_LINE[1]
        return gap * self.height / (closing * self.slope)

    def bars(self, information: float, step: float) -> tuple[float, float]:
        """The z at or below which to refuse, and the z at or above which to keep.

        `step` is the information gained since the last look.
        """
        inwards = OVERSHOOT * math.sqrt(step / information)
        low = self._z(REFUSE_LINE, information) + inwards
        high = self._z(KEEP_LINE, information) - inwards
        last = self.last_bar(information)
        return (low, max(high, last)) if low < min(high, last) else (last, last)

    def last_bar(self, information: float) -> float:
        """The z to keep at when no further run will be made.

        It rises from a single test's bar to the apex's, as earlier looks use up the error rate.
        """
        single = -float(ndtri(self.false_keep))
        share = min(information / self.apex, 1)
        return single + (self._z(KEEP_LINE, self.apex) - single) * share

    def _z(self, line: tuple[float, float], information: float) -> float:
        return (line[0] * self.height + line[1] * self.slope * information) / math.sqrt(information)
