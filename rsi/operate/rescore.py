"""Solvers side by side outside any round: `rsi compare` and `rsi rescore`."""

import math
import secrets
from collections.abc import Sequence

from rsi.errors import UsageError
from rsi.loop.control import Control
from rsi.loop.keep import as_rescore
from rsi.loop.scorer import Tab, open_scorer
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.stats.floor import Noise, noise_of
from rsi.stats.plan import follow
from rsi.stats.total import Total, side_by_side
from rsi.store.flags import Flags
from rsi.store.ledger import Ledger
from rsi.store.publish import publish
from rsi.store.record import Rescore
from rsi.store.revisions import find_generation, find_solver
from rsi.store.runs import Purpose
from rsi.store.workspace import Workspace
from rsi.trees.tree import Tree

USUAL_INSTANCES = 96
MOST_RUNS = 1_000_000
RECENT_ROUNDS = 10  # older runs may have been made on another machine


def rescore(
    workspace: Workspace, control: Control, revisions: Sequence[str], per_task: int | None
) -> dict[str, Rescore]:
    """Score generations on the same fresh hidden instances, against the first, and record it."""
    with writing(workspace, control) as ledger:
        found = [find_generation(ledger, revision) for revision in revisions]
        trees = {generation.tag: ledger.trees.load(generation.tree) for generation in found}
        setup = Setup.load(workspace)
        totals = score(setup, ledger, control, list(trees.values()), Purpose.RESCORE, per_task)
        rescores = {
            tag: as_rescore(total, found[0].tag, setup.settings.solver.cost_unit)
            for tag, total in zip(trees, totals, strict=True)
        }
        with ledger.database.transaction():
            for tag, each in rescores.items():
                ledger.generations.add_rescore(tag, each)
        publish(workspace, ledger)
        return rescores


def compare(
    workspace: Workspace, control: Control, first: str, second: str, per_task: int | None
) -> list[Total] | Noise:
    """Score two solvers on the same fresh practice instances, or find the noise of one."""
    with writing(workspace, control) as ledger:
        setup = Setup.load(workspace)
        trees = [find_solver(workspace, ledger, revision) for revision in (first, second)]
        if trees[0] != trees[1]:
            return score(setup, ledger, control, trees, Purpose.COMPARE, per_task)
        noise = _stored_noise(setup, ledger, trees[0])
        if per_task or not noise or noise.instances < USUAL_INSTANCES:
            score(setup, ledger, control, trees, Purpose.COMPARE, per_task and max(2, per_task))
            noise = _stored_noise(setup, ledger, trees[0])
        assert noise
        return noise


def _stored_noise(setup: Setup, ledger: Ledger, tree: Tree) -> Noise | None:
    runs = ledger.runs.recent_practice(tree.id, setup.conditions, RECENT_ROUNDS)
    outcomes = [(run.task, run.seed, run.outcome) for run in runs]
    return noise_of(outcomes, setup.suite.names("practice"))


def score(
    setup: Setup,
    ledger: Ledger,
    control: Control,
    trees: Sequence[Tree],
    purpose: Purpose,
    per_task: int | None = None,
) -> list[Total]:
    tasks = setup.suite.names("hidden" if purpose.hidden else "practice")
    flags = Flags(setup.workspace)
    per_task = per_task or max(2, math.ceil(USUAL_INSTANCES / len(tasks)))
    if per_task * len(tasks) * len(trees) > MOST_RUNS:
        raise UsageError(f"that is over {MOST_RUNS:,} runs; ask for fewer with --runs")
    flags.refuse_if_stopped()
    with open_scorer(setup, ledger, lambda: control.told_to_stop(flags), Tab()) as scorer:
        sizes = setup.suite.sizes("sealed" if purpose.hidden else "practice")
        plan = side_by_side(trees, tasks, per_task, secrets.randbits(62), sizes)
        return follow(plan, scorer.measure(purpose))
