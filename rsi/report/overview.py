"""What the record comes to: the findings that the digest and the report both open with."""

from collections import Counter
from datetime import timedelta

from rsi.report.calibration import FILERS, Calibration, calibration
from rsi.report.stall import Stall, stall
from rsi.report.trends import Decay, Pace, decay, pace
from rsi.store.record import Entry, Generation, Record, Rescore, Resolution, Round

RECENT_VERDICTS = 5


class Spend(Entry):
    usd: float
    usd_last_day: float  # by rounds that started within a day of the last one
    runs: int
    seconds: float


class Overview(Entry):
    incumbent: Generation
    total: Rescore | None
    outcomes: dict[str, int]
    last_round: Round | None
    recent: tuple[Round, ...]  # the latest verdicts and reverts, newest first
    spend: Spend
    resolution: Resolution | None
    pace: Pace
    keeps: int
    cheaper_keeps: int
    unassisted: tuple[str, ...]
    decay: Decay
    calibration: dict[str, Calibration]  # by who filed the odds
    stall: Stall | None


def overview(record: Record) -> Overview:
    rounds, incumbent = record.rounds, record.generations[-1]
    decisive = [round for round in rounds if round.decided or round.generation]
    return Overview(
        incumbent=incumbent,
        total=record.total,
        outcomes=Counter(round.outcome for round in rounds),
        last_round=rounds[-1] if rounds else None,
        recent=tuple(reversed(decisive[-RECENT_VERDICTS:])),
        spend=Spend(
            usd=record.usd,
            usd_last_day=sum(
                r.usd for r in rounds if rounds[-1].started - r.started < timedelta(days=1)
            ),
            runs=sum(round.runs for round in rounds),
            seconds=sum(round.seconds for round in rounds),
        ),
        resolution=record.resolution,
        pace=pace(record),
        keeps=sum(each.gain is not None for each in record.generations),
        cheaper_keeps=sum(each.kind in ("cheaper", "both") for each in record.generations),
        unassisted=tuple(each.tag for each in record.generations if each.unassisted),
        decay=decay(incumbent),
        calibration={by: found for by in FILERS if (found := calibration(record, by))},
        stall=stall(record),
    )
