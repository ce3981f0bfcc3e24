"""`rsi power`: what a gate can detect here, and how past rounds would have ended under it."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from statistics import median
from typing import Any

from rsi.errors import UsageError
from rsi.loop.control import Control
from rsi.loop.pools import as_reading, hidden_runs, load_pool
from rsi.loop.scorer import Tab, open_scorer
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.stats.budget import split_budget
from rsi.stats.plan import Job, follow
from rsi.stats.pool import Readings
from rsi.stats.power import PastGate, Prospect, power
from rsi.stats.rule import Rule, resolution
from rsi.store.flags import Flag, Flags
from rsi.store.ledger import Ledger
from rsi.store.record import CostUnit, Round
from rsi.store.runs import Purpose
from rsi.store.workspace import Workspace

USUAL_GAINS = (-1, 0, 0.5, 1, 1.5, 2, 3)
"""Multiples of the gain that is kept half of the time."""

ROUNDS_SEARCHED = 1000
GATES_FOR_PAIRING = 5


@dataclass(frozen=True)
class Forecast(Prospect):
    gain: float  # the true one
    cost: float


@dataclass(frozen=True)
class Replay:
    round: int
    was: str  # "kept", "rolled-back" or "waiting"
    now: str  # the likeliest of these
    chance: float  # of that
    exact: bool  # the stored runs were enough
    runs_was: int
    runs: float
    cost_was: float
    cost: float


@dataclass(frozen=True)
class Outlook:
    rule: Rule
    generation: str  # whose runs show the noise
    pool: int
    run_sd: float
    paired_sd: float | None
    budget: int  # the runs that a round sets aside for its gate
    cost_unit: CostUnit
    gains: list[Forecast]
    replays: list[Replay] | None  # None unless other settings were given


def outlook(
    workspace: Workspace,
    control: Control,
    changes: Mapping[str, Any],
    gains: Sequence[float],
    most_replays: int,
) -> Outlook:
    """Under the rule in force, with `changes` to its fields."""
    setup = Setup.load(workspace)
    rule = replace(setup.rule(Flags(workspace).checked()), **changes)
    with Ledger(workspace) as ledger:
        gates = list(_past_gates(setup, ledger, max(most_replays, GATES_FOR_PAIRING)))
        stored = _latest_pool(setup, ledger)
    tag, pool = stored or _first_reading(setup, control, rule)

    sds = [past.verdict.paired_sd for _, past in gates[:GATES_FOR_PAIRING]]
    known = [sd for sd in sds if sd is not None]
    paired_sd = median(known) if known else None
    n_older, runs = len(setup.suite.gated("older")), setup.settings.budget.runs_per_round
    budget = split_budget(runs, rule, len(pool.tasks), n_older).gate
    found, summary = resolution(pool, rule, paired_sd), pool.summary()
    assert summary
    unit = found.even_odds or abs(summary.score) / 100 or 0.01  # without noise, any gain shows
    forecasts = []
    for gain in gains or [float(f"{unit * multiple:.2g}") for multiple in USUAL_GAINS]:
        each = power(pool, rule, gain, paired_sd=paired_sd, n_older=n_older, budget=budget)
        forecasts.append(Forecast(**asdict(each), gain=gain, cost=each.runs * (summary.cost or 0)))
    return Outlook(
        rule=rule,
        generation=tag,
        pool=summary.runs,
        run_sd=found.run_sd,
        paired_sd=paired_sd,
        budget=budget,
        cost_unit=setup.settings.solver.cost_unit,
        gains=forecasts,
        replays=[_replay(*each, rule) for each in gates[:most_replays]] if changes else None,
    )


def _latest_pool(setup: Setup, ledger: Ledger) -> tuple[str, Readings[Any]] | None:
    """A generation that was just kept has no pool yet, so its parent's serves."""
    before = last.number + 1 if (last := ledger.rounds.last()) else 1
    if tag := ledger.generations.last_read(setup.conditions, before):
        return tag, load_pool(setup, ledger, ledger.generations.get(tag), before)
    return None


def _first_reading(setup: Setup, control: Control, rule: Rule) -> tuple[str, Readings[Any]]:
    """On instances that no gate will use."""
    flags = Flags(setup.workspace)
    if Flag.STOP in flags:
        raise UsageError("flags/STOP forbids the runs that measure the noise; `rsi flag STOP off`")
    with (
        writing(setup.workspace, control) as ledger,
        open_scorer(setup, ledger, lambda: control.told_to_stop(flags), Tab()) as scorer,
    ):
        incumbent = ledger.generations.incumbent()
        tasks, sizes = setup.suite.gated("hidden"), setup.suite.sizes("hidden")
        pool = Readings(ledger.trees.load(incumbent.tree), tasks, sizes=sizes)
        plan = pool.read(rule.reading_per_task(len(pool.tasks)), secrets.randbits(62))
        follow(plan, scorer.measure(Purpose.CHECK))
        return incumbent.tag, pool


def _past_gates(setup: Setup, ledger: Ledger, most: int) -> Iterator[tuple[int, PastGate[str]]]:
    """The latest that were run on today's tasks and limits, newest first."""
    rounds = ledger.rounds.newest_first(ROUNDS_SEARCHED)
    gates = ((each.number, past) for each in rounds if (past := _past_gate(setup, ledger, each)))
    return islice(gates, most)


def _past_gate(setup: Setup, ledger: Ledger, round: Round) -> PastGate[str] | None:
    number, verdict, tasks = round.number, round.verdict, setup.suite.gated("hidden")
    if not (round.candidate and verdict and verdict.terms and verdict.looks):
        return None
    latest = ledger.generations.pooled(round.incumbent, setup.conditions, number + 1, 1)
    if number not in dict(latest):
        return None
    incumbent = ledger.generations.get(round.incumbent)
    best = ledger.generations.best(upto=incumbent.number)
    stood = load_pool(setup, ledger, incumbent, number)
    pool = Readings(incumbent.tree, tasks, stood.readings, stood.sizes)
    pool.add(as_reading(hidden_runs(ledger, number, Purpose.READING, incumbent.tree, tasks)))
    runs = ledger.runs.of_round(number, Purpose.GATE)
    return PastGate(
        candidate=round.candidate.tree,
        pool=pool,
        older=setup.suite.gated("older"),
        best=None if best == incumbent else best.tree,
        stored=[(Job(run.tree, run.task, run.seed), run.outcome) for run in runs],
        verdict=verdict,
        terms=verdict.terms,
    )


def _replay(number: int, past: PastGate[str], rule: Rule) -> Replay:
    verdict, prospect = past.verdict, past.replay(rule)
    was, now = _chances(Prospect.of([verdict])), _chances(prospect)
    cost = sum(outcome.cost or 0 for _, outcome in past.stored)
    return Replay(
        round=number,
        was=max(was, key=was.__getitem__),
        now=max(now, key=now.__getitem__),
        chance=max(now.values()),
        exact=prospect.trials == 0,
        runs_was=verdict.runs,
        runs=prospect.runs,
        cost_was=cost,
        cost=cost * prospect.runs / verdict.runs,
    )


def _chances(prospect: Prospect) -> dict[str, float]:
    kept, waiting = prospect.kept, prospect.undecided
    return {"kept": kept, "rolled-back": 1 - kept - waiting, "waiting": waiting}
