"""`rsi check`: try every part once, and say what a round will cost and can detect."""

import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from rsi.loop.allowance import Allowance
from rsi.loop.control import Control, event_when
from rsi.loop.money import Purse
from rsi.loop.pools import as_reading
from rsi.loop.rules import write_rules
from rsi.loop.scorer import Scorer, Tab, open_scorer
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.propose.connect import probe
from rsi.stats.budget import split_budget
from rsi.stats.plan import Job
from rsi.stats.pool import Readings
from rsi.stats.rule import Rule, resolution
from rsi.store.flags import Flags
from rsi.store.ledger import Ledger
from rsi.store.runs import Purpose, StoredRun
from rsi.store.workspace import Workspace
from rsi.tasks.task import SETS
from rsi.text import counted, one_line, signed


@dataclass(frozen=True)
class Finding:
    part: str
    state: Literal["ok", "warning", "fault"]
    detail: str


def check(workspace: Workspace, control: Control) -> Iterator[Finding]:
    """Raises at a fault that leaves nothing further to try."""
    with writing(workspace, control) as ledger:
        setup, flags = Setup.load(workspace), Flags(workspace).checked()
        write_rules(setup, flags)
        yield Finding("settings", "ok", f"flags on: {', '.join(flags)}" if flags else "rsi.toml")
        sizes = ", ".join(f"{len(setup.suite.names(name))} {name}" for name in SETS)
        with open_scorer(setup, ledger, lambda: control.interrupted, Tab()) as scorer:
            yield Finding("confinement", "ok", "passed its self-test")
            runs = _sample(setup, ledger, scorer, setup.rule(flags))
            yield from _seedless_generators(setup) or [Finding("tasks", "ok", sizes)]
        yield _solver(ledger, runs)
        yield try_proposer(setup, ledger, control)
        yield from _forecast(setup, runs, scorer.workers, setup.rule(flags))


def _sample(setup: Setup, ledger: Ledger, scorer: Scorer, rule: Rule) -> list[StoredRun]:
    """A reading's worth of runs on every task, on instances that no gate will use."""
    tree = ledger.trees.load(ledger.generations.incumbent().tree)
    per_task = rule.reading_per_task(len(setup.suite.names("hidden")))
    tasks = list(setup.suite.tasks) * per_task
    return scorer.run(Purpose.CHECK, [Job(tree, task, secrets.randbits(31)) for task in tasks])


def _seedless_generators(setup: Setup) -> list[Finding]:
    findings = []
    for name, task in setup.suite.tasks.items():
        first = task.draw(1)
        if first != task.draw(1):
            detail = f"{name} gives other instances for the same seed; draw only from the seed"
            findings.append(Finding("tasks", "fault", detail))
        elif all(task.draw(seed) == first for seed in range(2, 12)):
            detail = f"{name} ignores its seed, so its hidden instance is the one practised on"
            findings.append(Finding("tasks", "warning", detail))
    return findings


def _solver(ledger: Ledger, runs: list[StoredRun]) -> Finding:
    tag = ledger.generations.incumbent().tag
    if failures := Counter(run.error for run in runs if run.failed):
        return Finding(
            "solver",
            "fault" if failures.total() == len(runs) else "warning",
            f"{tag} failed {failures.total()} of {counted(len(runs), 'run')}: "
            + one_line(failures.most_common(1)[0][0], 400),
        )
    score, cpu_s = fmean(run.score for run in runs), fmean(run.cpu_s for run in runs)
    detail = (
        f"{tag} scores {score:.3f} over {counted(len(runs), 'run')}, at {cpu_s:.3g} s of CPU each"
    )
    return Finding("solver", "ok", detail)


def try_proposer(setup: Setup, ledger: Ledger, control: Control) -> Finding:
    purse = Purse(ledger, setup.settings)
    with event_when(lambda: control.interrupted) as stop:
        return Finding("proposer", "ok", probe(setup.settings.proposer, purse, setup.private, stop))


def _forecast(setup: Setup, runs: list[StoredRun], workers: int, rule: Rule) -> Iterator[Finding]:
    budget, hidden = setup.settings.budget, setup.suite.names("hidden")
    allowance = Allowance(budget)
    allowance.charge_stored(runs, workers)
    affordable = min(budget.runs_per_round, allowance.runs + allowance.runs_left())
    minutes = affordable * fmean(run.wall_s for run in runs) / workers / 60
    yield Finding(
        "round",
        "ok",
        f"up to {counted(affordable, 'run')} ({minutes:.2g} min of scoring), "
        f"{budget.minutes_per_round:g} min in all and {_money(setup)}",
    )
    split = split_budget(affordable, rule, len(hidden), len(setup.suite.names("older")))
    if split.practice <= 0 or split.gate <= 0:
        limit = "runs_per_round" if affordable == budget.runs_per_round else "minutes_per_round"
        yield Finding("gate", "fault", f"that is too little to detect anything; raise {limit}")
        return
    pool = Readings(None, hidden, [as_reading([run for run in runs if run.task in hidden])])
    found = resolution(pool, rule, budget=split.gate)
    second = f" ({signed(found.second_mde)} at the second look)" if found.second_mde else ""
    yield Finding(
        "gate",
        "ok",
        f"with a run sd of {found.run_sd:.3g} it can detect a gain of {signed(found.mde)}{second}, "
        f"less as the pool grows or pairing removes noise, or a saving of {found.saving_mde:.0%}",
    )


def _money(setup: Setup) -> str:
    proposer = setup.settings.proposer
    if proposer.kind == "local":
        return "no money"
    if proposer.kind == "command" and not proposer.usd_per_call:
        return "whatever the command spends (set [proposer] usd_per_call to cap it)"
    return f"${setup.settings.budget.usd_per_round:g}"
