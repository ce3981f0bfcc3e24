"""What can be said of a workspace without a run: what may change, and what the tasks hold."""

import re
from collections.abc import Iterator

from rsi.check.finding import Finding
from rsi.check.probes import probe_generator
from rsi.loop.sampling import runs_to_cover
from rsi.loop.setup import Setup
from rsi.loop.wear import wear
from rsi.propose.regions import editable_paths, regions_of
from rsi.store.ledger import Ledger
from rsi.tasks.adapters.harness import OURS
from rsi.tasks.suite import Suite
from rsi.tasks.task import PARTS, SETS
from rsi.text import counted
from rsi.trees.tree import Tree


def check_bounds(setup: Setup, tree: Tree) -> list[Finding]:
    return [_kind(setup), _editable(setup, tree), *_own_judge(setup, tree)]


def check_tasks(setup: Setup, ledger: Ledger) -> Iterator[Finding]:
    suite = setup.suite
    found = [finding for task in suite.tasks.values() for finding in probe_generator(task)]
    found += [Finding("tasks", "warning", doubt) for doubt in suite.doubts]
    if setup.settings.tasks.metric and "{seed}" not in setup.launch.command_line:
        detail = (
            "the command has no {seed}, so hidden runs repeat the test that is practised on, "
            "and a gain may hold on that test alone"
        )
        found.append(Finding("tasks", "warning", detail))
    yield Finding("tasks", "ok", _contents(suite))
    yield from found
    for name in suite.sampled:
        detail = (
            f"each run draws one of the {len(suite.names(name)):,} {name} tasks at random, so a "
            "loss on a single one may go unseen; covering them all takes [budget] "
            f"runs_per_round = {runs_to_cover(suite, setup.settings)}"
        )
        yield Finding("tasks", "warning", detail)
    for each in wear(suite, ledger):
        yield Finding("hidden set", "warning" if each.worn else "ok", str(each))


def _kind(setup: Setup) -> Finding:
    if not setup.suite.harness:
        return Finding("workspace", "ok", "graded apart: the solver cannot reach its grader")
    return Finding(
        "workspace",
        "ok",
        "shared process: the solver runs with its evaluator, away from keys, the ledger and the "
        "hidden seed. It cannot edit the evaluator but could fool it, so read what is kept",
    )


def _editable(setup: Setup, tree: Tree) -> Finding:
    patterns = setup.settings.solver.editable
    if regions := regions_of(tree, patterns):
        where = ", ".join(dict.fromkeys(region.path for region in regions))
        return Finding("editable", "ok", f"{counted(len(regions), 'marked region')} in {where}")
    if not (paths := editable_paths(tree, patterns)):
        return Finding("editable", "warning", "[solver] editable matches none of its files")
    return Finding("editable", "ok", _listed(paths))


def _own_judge(setup: Setup, tree: Tree) -> Iterator[Finding]:
    """A command that names the solver's files and no fixed one has no evaluator to hold still."""
    metric, patterns = setup.settings.tasks.metric, setup.settings.solver.editable
    if not (metric and setup.suite.harness) or regions_of(tree, patterns):
        return
    named = {
        word.removeprefix("./") for word in re.split(r"[\s'\";|&]+", setup.launch.command_line)
    }
    own = [path for path in editable_paths(tree, patterns) if path in named]
    if own and named.isdisjoint(setup.suite.harness.files):
        detail = (
            f"a proposal can rewrite {own[0]}, and so how {metric} is computed; keep that code "
            "out of the solver, or mark what may change with rsi:begin and rsi:end"
        )
        yield Finding("editable", "warning", detail)


def _contents(suite: Suite) -> str:
    if suite.harness:
        fixed = _listed([path for path in suite.harness.files if not path.startswith(f"{OURS}/")])
        return ", ".join(suite.tasks) + (f", with the fixed files {fixed}" if fixed else "")
    finite = [task.seeds for task in suite.tasks.values() if task.seeds]
    if len(finite) == len(suite.tasks):
        sizes = ", ".join(f"{sum(len(own[part]) for own in finite):,} {part}" for part in PARTS)
        said = f"{sizes} instances"
    else:
        said = ", ".join(f"{len(suite.names(name))} {name}" for name in SETS)
    return f"{said}; they read {_listed([f.name for f in suite.data])}" if suite.data else said


def _listed(names: list[str], most: int = 4) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
