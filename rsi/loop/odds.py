"""The forecast that goes on file before hidden scoring, and how far its filer is believed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from rsi.loop.catalogue import Catalogue, forecast_of
from rsi.propose.proposer import Forecast
from rsi.report.calibration import calibration
from rsi.stats.practice import Practice
from rsi.stats.readiness import Claim, Readiness
from rsi.store.record import Odds, Option, Record
from rsi.trees.tree import Tree

HABIT = 3  # verdicts
OVERCLAIM = 2 / 3  # of the claimed gain was measured, or less
GOODWILL = 2  # verdicts in which every claim came true, added to the real ones
DOUBT = 2  # standard errors


def trust(record: Record) -> float:
    """The share of the proposer's claims to believe: 1, unless it overclaims by habit."""
    past = calibration(record, "proposer")
    if not past or past.forecasts < HABIT or past.claimed <= 0:
        return 1.0
    delivered = max(past.measured, 0) / past.claimed
    if delivered > OVERCLAIM:
        return 1.0
    return (past.forecasts * delivered + GOODWILL) / (past.forecasts + GOODWILL)


def discounted(claim: Claim, claimed: float, trust: float) -> Claim:
    """A proposer's figure never lifts practice's estimate, and a modest one never lowers it.

    An overclaimer also loses the benefit of the doubt, so claiming still more does not help it.
    """
    doubted = claim.gain - (1 - trust) * DOUBT * claim.error
    return replace(claim, gain=min(doubted, trust * max(claimed, claim.gain)))


@dataclass(frozen=True)
class Book:
    """The odds on a working line, which may stack the changes of several proposals."""

    practice: Practice[Tree]
    catalogue: Catalogue
    record: Record
    assess: Callable[[Claim | None], Readiness]

    def readiness(self) -> Readiness:
        claim, discount = self.practice.claim(), self._discount
        if not claim or discount == 1:
            return self.assess(claim)
        found = self.assess(discounted(claim, self._claimed, discount))
        habit = f"the proposer overclaims, so {discount:.0%} of its claim is believed"
        return replace(found, reason=f"{found.reason} ({habit})")

    def odds(self, readiness: Readiness) -> Odds:
        """The proposer's, if it filed for any change; the rest count at practice's estimate."""
        pick = "; ".join(self.catalogue.summaries(self.practice.folded))
        if not (filed := [each for each in self._forecasts if each]):
            line = {"chance": readiness.chance, "gain": readiness.gain, "saving": readiness.saving}
            options = (Option(summary=pick, **line), *self._alternatives())
            return Odds(filed_by="loop", pick=pick, options=options, **line)
        return Odds(
            filed_by="proposer",
            pick=pick,
            chance=max(each.picked.chance for each in filed),  # no less than its best part's
            gain=self._claimed,
            saving=1 - math.prod(1 - each.picked.saving for each in filed),
            options=tuple(Option(**asdict(option)) for each in filed for option in each.options),
            discount=self._discount,
        )

    def _alternatives(self) -> Sequence[Option]:
        """The two best things that the loop could do in place of sending the whole line."""
        folded = self.practice.folded
        singles = [*(folded if len(folded) > 1 else ()), *self.practice.on_trial]
        options = [
            Option(
                summary=f"Alone: {self.catalogue.find(each.proposal).summary}",
                chance=self.assess(Claim(each.gain, each.error, each.saving, None)).chance,
                gain=each.gain,
                saving=each.saving,
            )
            for each in sorted(singles, key=lambda each: -each.gain)[:2]
        ]
        idle = ("Practise more, and send nothing yet", "Drop the working line")
        return [*options, *(Option(summary=text, chance=0, gain=0) for text in idle)][:2]

    @property
    def _forecasts(self) -> list[Forecast | None]:
        return [forecast_of(self.catalogue.find(each.proposal)) for each in self.practice.folded]

    @property
    def _claimed(self) -> float:
        changes = zip(self._forecasts, self.practice.folded, strict=True)
        return sum(filed.picked.gain if filed else standing.gain for filed, standing in changes)

    @property
    def _discount(self) -> float:
        return trust(self.record) if any(self._forecasts) else 1.0
