"""The incumbent's pool, as the ledger holds it."""

from statistics import fmean

from rsi.loop.desk import Desk
from rsi.loop.setup import Setup
from rsi.stats.pool import READINGS_KEPT, Readings, Run
from rsi.store.ledger import Ledger
from rsi.store.record import Generation, Reading
from rsi.store.runs import Purpose, StoredRun
from rsi.trees.tree import Tree


def load_pool(setup: Setup, ledger: Ledger, incumbent: Generation, before: int) -> Readings[Tree]:
    """Only runs made after its keep, on today's tasks and limits, in rounds before this one."""
    tasks = setup.suite.gated("hidden")
    past = [
        as_reading(hidden_runs(ledger, round, purpose, incumbent.tree, tasks))
        for round, purpose in ledger.generations.pooled(
            incumbent.tag, setup.conditions, before, READINGS_KEPT
        )
    ]
    return Readings(ledger.trees.load(incumbent.tree), tasks, past, setup.suite.sizes("hidden"))


def pool_runs(desk: Desk, purpose: Purpose) -> None:
    """This round's runs of the incumbent for this purpose are all made, so they join its pool."""
    if reading := summarise(desk, purpose, desk.incumbent.tree):
        desk.ledger.generations.add_reading(
            desk.incumbent.tag, purpose, desk.round.conditions, reading
        )


def summarise(desk: Desk, purpose: Purpose, tree: str) -> Reading | None:
    tasks = desk.setup.suite.gated("hidden")
    runs = hidden_runs(desk.ledger, desk.number, purpose, tree, tasks)
    if (summary := Readings(tree, tasks, [as_reading(runs)]).summary()) is None:
        return None
    return Reading(
        round=desk.number,
        runs=summary.runs,
        score=summary.score,
        interval=summary.interval,
        cost_per_task=summary.cost or 0.0,
        cost_unit=desk.setup.settings.solver.cost_unit,
        wall_s_per_task=fmean(run.wall_s for run in runs),
    )


def hidden_runs(
    ledger: Ledger, round: int, purpose: Purpose, tree: str, tasks: list[str]
) -> list[StoredRun]:
    """In an order that does not depend on which finished first."""
    wanted = set(tasks)
    runs = [r for r in ledger.runs.of_round(round, purpose) if r.tree == tree and r.task in wanted]
    return sorted(runs, key=lambda run: (run.seed, run.task))


def as_reading(runs: list[StoredRun]) -> list[Run]:
    return [Run(run.task, run.seed, run.outcome) for run in runs]
