"""How the odds that were filed compare with what the gate then found."""

from dataclasses import dataclass
from statistics import fmean

from rsi.store.record import Record

FILERS = ("proposer", "loop")


@dataclass(frozen=True)
class Forecast:
    round: int
    filed_by: str
    chance: float
    claimed: float
    kept: bool  # it passed the gate, even if NO_KEEP then held it back
    measured: float


@dataclass(frozen=True)
class Calibration:
    """Means over the forecasts. The Brier score is the mean squared error of the chances."""

    forecasts: int
    brier: float
    brier_of_constant: float  # of always naming the share that was kept; lower shows skill
    chance: float
    kept: float
    claimed: float
    measured: float


def forecasts(record: Record, filed_by: str | None = None) -> list[Forecast]:
    """Those that met a verdict, oldest first."""
    return [
        Forecast(
            round=round.number,
            filed_by=odds.filed_by,
            chance=odds.chance,
            claimed=odds.gain,
            kept=round.verdict.kept,
            measured=round.verdict.gain,
        )
        for round in record.rounds
        if round.decided and round.candidate and round.verdict
        if filed_by in (None, (odds := round.candidate.odds).filed_by)
    ]


def calibration(record: Record, filed_by: str | None = None) -> Calibration | None:
    """Of everyone's forecasts, or of one filer's; None until one has met a verdict."""
    if not (made := forecasts(record, filed_by)):
        return None
    kept = fmean(forecast.kept for forecast in made)
    return Calibration(
        forecasts=len(made),
        brier=fmean((forecast.chance - forecast.kept) ** 2 for forecast in made),
        brier_of_constant=kept * (1 - kept),
        chance=fmean(forecast.chance for forecast in made),
        kept=kept,
        claimed=fmean(forecast.claimed for forecast in made),
        measured=fmean(forecast.measured for forecast in made),
    )
