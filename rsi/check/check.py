"""The order in which the parts are tried."""

from collections.abc import Iterator

from rsi.check.finding import Finding
from rsi.check.forecast import forecast
from rsi.check.probes import check_grading
from rsi.check.solver import check_solver, sample_runs
from rsi.check.workspace import check_bounds, check_tasks
from rsi.loop.control import Control, event_when
from rsi.loop.money import Purse
from rsi.loop.rules import write_rules
from rsi.loop.scorer import Tab, open_scorer
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.propose.connect import probe
from rsi.store.checkout import checked_out, clean_trees
from rsi.store.flags import Flags
from rsi.store.ledger import Ledger
from rsi.store.workspace import Workspace


def check(workspace: Workspace, control: Control) -> Iterator[Finding]:
    """Raises at a fault that leaves nothing further to try."""
    with writing(workspace, control) as ledger:
        setup, flags = Setup.load(workspace), Flags(workspace).checked()
        write_rules(setup, flags)
        incumbent = ledger.generations.incumbent()
        tree, rule = ledger.trees.load(incumbent.tree), setup.rule(flags)
        yield Finding("settings", "ok", f"flags on: {', '.join(flags)}" if flags else "rsi.toml")
        yield from check_bounds(setup, tree)
        with open_scorer(setup, ledger, lambda: control.interrupted, Tab()) as scorer:
            yield Finding("confinement", "ok", "passed its self-test")
            yield from check_tasks(setup, ledger)
            runs = sample_runs(setup, scorer, tree, rule)
            yield check_solver(setup, incumbent.tag, runs)
            if (edited := checked_out(workspace)) and edited.id not in clean_trees(ledger):
                if all(run.failed for run in runs):
                    yield check_solver(setup, "your edit", sample_runs(setup, scorer, edited, rule))
                detail = f"holds your edits; rounds run {incumbent.tag} until you `rsi submit` them"
                yield Finding("solver/", "warning", detail)
            yield from check_grading(setup, scorer, tree, runs)
        yield try_proposer(setup, ledger, control)
        if not all(run.failed for run in runs):
            yield from forecast(setup, runs, scorer.workers, rule)


def try_proposer(setup: Setup, ledger: Ledger, control: Control) -> Finding:
    purse = Purse(ledger, setup.settings)
    with event_when(lambda: control.interrupted) as stop:
        return Finding("proposer", "ok", probe(setup.settings.proposer, purse, setup.private, stop))
