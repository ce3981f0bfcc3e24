"""The gate's power at today's noise, by running the gate itself on simulated scores."""

from dataclasses import dataclass, replace
from statistics import median

from rsi.settings.file import Settings
from rsi.stats.budget import split_budget
from rsi.stats.pool import READINGS_KEPT, Readings, Run, Sizes
from rsi.stats.power import Prospect, power
from rsi.stats.rule import resolution
from rsi.store.flags import Flag, Flags
from rsi.store.ledger import Ledger
from rsi.store.record import Generation, Record
from rsi.store.runs import Purpose

SUITE_NOTE = "gated suite"
"""What a round leaves of its tasks, since reading the record never runs the user's code."""

_GAINS = (0, 0.5, 1, 1.5, 2, 3)  # in units of the gain that is kept about half of the time
_TRIALS = 80
_RECENT_CANDIDATES = 5


@dataclass(frozen=True)
class PowerCurve:
    prospects: dict[float, Prospect]  # by the true gain
    paired: bool  # as closely as recent candidates paired with the incumbent


def power_curve(
    ledger: Ledger, record: Record, settings: Settings, flags: Flags
) -> PowerCurve | None:
    """None until there is noise to speak of."""
    read = [generation for generation in record.generations if generation.readings]
    if not (read and record.resolution and record.resolution.mde):
        return None
    suite = ledger.database.note(SUITE_NOTE) or {"sizes": {}, "older": 0}
    pool, rule = _pool(ledger, read[-1], suite["sizes"]), settings.gate.as_rule()
    rule = replace(rule, second_look=rule.second_look and Flag.NO_SECOND_LOOK not in flags)
    candidates = [round.verdict or round.claim for round in record.rounds]
    sds = [each.paired_sd for each in candidates if each and each.paired_sd]
    paired_sd = median(sds[-_RECENT_CANDIDATES:]) if sds else None
    unit = resolution(pool, rule, paired_sd).even_odds
    budget = split_budget(
        settings.budget.runs_per_round, rule, len(pool.tasks), suite["older"]
    ).gate
    prospects = {
        gain: power(
            pool,
            rule,
            gain,
            paired_sd=paired_sd,
            n_older=suite["older"],
            budget=budget,
            trials=_TRIALS,
        )
        for gain in (unit * multiple for multiple in _GAINS)
    }
    return PowerCurve(prospects, paired=bool(sds))


def _pool(ledger: Ledger, generation: Generation, sizes: Sizes) -> Readings[str]:
    latest = generation.readings[-1]
    tasks = {run.task for run in ledger.runs.of_round(latest.round, Purpose.READING)}
    pooled = ledger.generations.pooled(
        generation.tag, latest.conditions, latest.round + 1, READINGS_KEPT
    )
    readings = [
        [
            Run(run.task, run.seed, run.outcome)
            for run in ledger.runs.of_round(round, purpose)
            if run.tree == generation.tree and run.task in tasks
        ]
        for round, purpose in pooled
    ]
    return Readings(generation.tree, sorted(tasks), readings, sizes)
