"""From a sample of runs, what a round will cost and what its gate can detect."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from rsi.check.finding import Finding
from rsi.loop.allowance import Allowance
from rsi.loop.pools import as_reading
from rsi.loop.setup import Setup
from rsi.stats.budget import split_budget
from rsi.stats.pool import Readings
from rsi.stats.rule import Rule, resolution
from rsi.store.runs import StoredRun
from rsi.text import counted, signed


def forecast(setup: Setup, runs: list[StoredRun], workers: int, rule: Rule) -> Iterator[Finding]:
    budget, hidden = setup.settings.budget, setup.suite.gated("hidden")
    allowance = Allowance(budget)
    allowance.charge_stored(runs, workers)
    affordable = allowance.capacity()
    minutes = affordable * fmean(run.wall_s for run in runs) / workers / 60
    yield Finding(
        "round",
        "ok",
        f"up to {counted(affordable, 'run')} ({minutes:.2g} min of scoring), "
        f"{budget.minutes_per_round:g} min in all and {_money(setup, runs)}",
    )
    split = split_budget(affordable, rule, len(hidden), len(setup.suite.gated("older")))
    if split.practice <= 0 or split.gate <= 0:
        detail = f"that is too little to detect anything; raise [budget] {allowance.tightest()}"
        yield Finding("gate", "fault", detail)
    else:
        yield Finding("gate", "ok", _detectable(setup, runs, rule, split.gate))


def _detectable(setup: Setup, runs: list[StoredRun], rule: Rule, budget: int) -> str:
    hidden = setup.suite.gated("hidden")
    sample = [run for run in runs if "hidden" in setup.suite.tasks[run.task].sets]
    if "hidden" in setup.suite.sampled:
        sample = [replace(run, task=hidden[0], seed=place) for place, run in enumerate(sample)]
    if len(sample) == len(hidden):
        return "one run a task shows no noise; the first round will say what it can detect"
    found = resolution(
        Readings(None, hidden, [as_reading(sample)], setup.suite.sizes("hidden")),
        rule,
        budget=budget,
    )
    if len({(run.task, run.score) for run in sample}) == len(hidden):
        return "these runs show no noise, so it may detect any gain"
    finer = found.second_mde if found.second_mde != found.mde else None
    second = f" ({signed(finer)} at the second look)" if finer else ""
    cheaper = f", or a saving of {found.saving_mde:.0%}" if found.saving_mde < 1 else ""
    return (
        f"with a run sd of {found.run_sd:.3g} it can detect a gain of {signed(found.mde)}{second}, "
        f"less as the pool grows or pairing removes noise{cheaper}"
    )


def _money(setup: Setup, runs: list[StoredRun]) -> str:
    proposer, cap = setup.settings.proposer, f"${setup.settings.budget.usd_per_round:g}"
    if proposer.kind == "command" and not proposer.usd_per_call:
        spent = "whatever the command spends (set [proposer] usd_per_call to cap it)"
        return f"{cap}, besides {spent}" if any(run.usd for run in runs) else spent
    return cap if proposer.kind != "local" or any(run.usd for run in runs) else "no money"
