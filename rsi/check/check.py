"""`rsi check`: try every part once, and say what a round will cost and can detect."""

import math
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from rsi.check.probes import Finding, probe_generator, probe_grader, probe_headroom
from rsi.loop.allowance import Allowance
from rsi.loop.control import Control, event_when
from rsi.loop.money import Purse
from rsi.loop.pools import as_reading
from rsi.loop.rules import write_rules
from rsi.loop.sampling import runs_to_cover
from rsi.loop.scorer import Scorer, Tab, open_scorer
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.loop.wear import wear
from rsi.propose.connect import probe
from rsi.propose.regions import is_editable, regions_of
from rsi.stats.budget import split_budget
from rsi.stats.plan import Job
from rsi.stats.pool import Readings
from rsi.stats.rule import Rule, resolution
from rsi.store.checkout import checked_out, clean_trees
from rsi.store.flags import Flags
from rsi.store.ledger import Ledger
from rsi.store.runs import Purpose, StoredRun
from rsi.store.workspace import Workspace
from rsi.tasks.adapters.harness import FOLDER, OURS
from rsi.tasks.suite import Suite
from rsi.tasks.task import PARTS, SEED_LIMIT, SETS
from rsi.text import counted, one_line, signed
from rsi.trees.tree import File, Tree

SAMPLE_S = 30
"""After this long, the sample of runs grows no further."""
FEWEST_RUNS = 3
_MANY_TASKS = 6


def check(workspace: Workspace, control: Control) -> Iterator[Finding]:
    """Raises at a fault that leaves nothing further to try."""
    with writing(workspace, control) as ledger:
        setup, flags = Setup.load(workspace), Flags(workspace).checked()
        write_rules(setup, flags)
        incumbent = ledger.generations.incumbent()
        tree, rule = ledger.trees.load(incumbent.tree), setup.rule(flags)
        yield Finding("settings", "ok", f"flags on: {', '.join(flags)}" if flags else "rsi.toml")
        yield _kind(setup)
        yield _editable(setup, tree)
        yield from _own_judge(setup, tree)
        with open_scorer(setup, ledger, lambda: control.interrupted, Tab()) as scorer:
            yield Finding("confinement", "ok", "passed its self-test")
            yield from _tasks(setup, ledger)
            runs = _sample(setup, scorer, tree, rule)
            yield _solver(setup, incumbent.tag, runs)
            if (edited := checked_out(workspace)) and edited.id not in clean_trees(ledger):
                if all(run.failed for run in runs):
                    yield _solver(setup, "your edit", _sample(setup, scorer, edited, rule))
                detail = f"holds your edits; rounds run {incumbent.tag} until you `rsi submit` them"
                yield Finding("solver/", "warning", detail)
            yield from _grading(setup, scorer, tree, runs)
        yield try_proposer(setup, ledger, control)
        if not all(run.failed for run in runs):
            yield from _forecast(setup, runs, scorer.workers, rule)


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
    if not (paths := [path for path in tree if is_editable(path, patterns)]):
        return Finding("editable", "warning", "[solver] editable matches none of its files")
    return Finding("editable", "ok", _listed(paths))


def _own_judge(setup: Setup, tree: Tree) -> Iterator[Finding]:
    """A command that names the solver's files and no fixed one has no evaluator to hold still."""
    metric, patterns = setup.settings.tasks.metric, setup.settings.solver.editable
    if not (metric and setup.suite.harness) or regions_of(tree, patterns):
        return
    named = {word.removeprefix("./") for word in re.split(r"[\s'\";|&]+", _command(setup))}
    own = [path for path in tree if path in named and is_editable(path, patterns)]
    if own and named.isdisjoint(setup.suite.harness.files):
        detail = (
            f"a proposal can rewrite {own[0]}, and so how {metric} is computed; keep that code "
            "out of the solver, or mark what may change with rsi:begin and rsi:end"
        )
        yield Finding("editable", "warning", detail)


def _command(setup: Setup) -> str:
    return " ".join(setup.launch.command or ())


def _tasks(setup: Setup, ledger: Ledger) -> Iterator[Finding]:
    suite = setup.suite
    found = [finding for task in suite.tasks.values() for finding in probe_generator(task)]
    found += [Finding("tasks", "warning", doubt) for doubt in suite.doubts]
    if setup.settings.tasks.metric and "{seed}" not in _command(setup):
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


def _contents(suite: Suite) -> str:
    if suite.harness:
        fixed = _listed([path for path in suite.harness.files if not path.startswith(f"{OURS}/")])
        return ", ".join(suite.tasks) + (f", with the fixed files {fixed}" if fixed else "")
    if len(finite := [task.seeds for task in suite.tasks.values() if task.seeds]) == len(
        suite.tasks
    ):
        sizes = ", ".join(f"{sum(len(own[part]) for own in finite):,} {part}" for part in PARTS)
        said = f"{sizes} instances"
    else:
        said = ", ".join(f"{len(suite.names(name))} {name}" for name in SETS)
    return f"{said}; they read {_listed([f.name for f in suite.data])}" if suite.data else said


def _listed(names: list[str], most: int = 4) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _sample(setup: Setup, scorer: Scorer, tree: Tree, rule: Rule) -> list[StoredRun]:
    """Up to a reading's worth of runs on every task, on instances that no gate will use."""
    suite, began = setup.suite, time.monotonic()
    sizes, tasks = suite.sizes("practice"), list(suite.tasks)
    paid = setup.settings.solver.model and len(tasks) >= _MANY_TASKS
    most = 1 if paid else rule.reading_per_task(len(suite.names("hidden")))
    seeds = {
        task: random.SystemRandom().sample(range(size), min(most, size))
        for task in tasks
        for size in [sizes.get(task, SEED_LIMIT)]
    }
    step = math.ceil(max(FEWEST_RUNS, scorer.workers) / len(tasks))
    runs: list[StoredRun] = []
    for first in range(0, most, step):
        jobs = [Job(tree, task, seed) for task in tasks for seed in seeds[task][first:][:step]]
        runs += scorer.run(Purpose.CHECK, jobs)
        if time.monotonic() - began > SAMPLE_S:
            break
    return runs


def _solver(setup: Setup, tag: str, runs: list[StoredRun]) -> Finding:
    if failures := Counter(run.error for run in runs if run.failed):
        why = _with_fix(setup, one_line(failures.most_common(1)[0][0], 600))
        return Finding(
            "solver",
            "fault" if failures.total() == len(runs) else "warning",
            f"{tag} failed {failures.total()} of {counted(len(runs), 'run')}: {why}",
        )
    score = fmean(run.score for run in runs)
    lower = all(task.direction == "min" for task in setup.suite.tasks.values())
    said = f"{-score:.4g} (lower is better, so logs show it negated)" if lower else f"{score:.3f}"
    cost = fmean(run.cost for run in runs)
    each = f"{cost:.3g} s of CPU" if runs[0].usd is None else f"${cost:.3g}"
    detail = f"{tag} scores {said} over {counted(len(runs), 'run')}, at {each} each"
    return Finding("solver", "ok", detail)


def _with_fix(setup: Setup, why: str) -> str:
    """The fixes that only the workspace's owner can make, so that a run's own error omits them."""
    if "No such file" in why:
        return f"{why}; copy what a run needs into {FOLDER if setup.suite.harness else 'solver'}/"
    for source in setup.suite.sources:
        if (missing := f"No module named {source.stem!r}") in why:
            return (
                f"{missing}: {source.name} belongs to the tasks, which a solver cannot read; "
                "copy what it needs of that into solver/"
            )
    if "printed no answer" in why and _command(setup).endswith(".py"):
        return f'{why}, or replace [solver] command with entry = "FILE.py:FUNCTION"'
    return why


def _grading(setup: Setup, scorer: Scorer, tree: Tree, runs: list[StoredRun]) -> Iterator[Finding]:
    shared = setup.suite.harness is not None
    by_task = defaultdict(list)
    for run in runs:
        by_task[run.task].append(run)
    for name, task in setup.suite.tasks.items():
        own = by_task[name]
        yield from probe_headroom(task, own, shared=shared)
        yield from _with_no_solver(setup, scorer, tree, own) if shared else probe_grader(task, own)


def _with_no_solver(
    setup: Setup, scorer: Scorer, tree: Tree, runs: list[StoredRun]
) -> Iterator[Finding]:
    """The junk that an evaluator can be given is a solver whose files are empty."""
    if not (valid := [run for run in runs if not run.failed]):
        return
    editable = [path for path in tree if is_editable(path, setup.settings.solver.editable)]
    emptied = tree.changed({path: File(b"", tree[path].executable) for path in editable})
    [run] = scorer.run(Purpose.CHECK, [Job(emptied, valid[0].task, valid[0].seed)])
    task = setup.suite.tasks[run.task]
    if run.score >= min(each.score for each in valid) and run.score > task.sign * task.failure:
        detail = (
            f"with the solver's files emptied, {task.name} is still {task.sign * run.score:g}; "
            "have the evaluator use them by a relative path, and check their results"
        )
        yield Finding("grader", "warning", detail)


def try_proposer(setup: Setup, ledger: Ledger, control: Control) -> Finding:
    purse = Purse(ledger, setup.settings)
    with event_when(lambda: control.interrupted) as stop:
        return Finding("proposer", "ok", probe(setup.settings.proposer, purse, setup.private, stop))


def _forecast(setup: Setup, runs: list[StoredRun], workers: int, rule: Rule) -> Iterator[Finding]:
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
        return
    sample = [run for run in runs if "hidden" in setup.suite.tasks[run.task].sets]
    if "hidden" in setup.suite.sampled:
        sample = [replace(run, task=hidden[0], seed=place) for place, run in enumerate(sample)]
    if len(sample) == len(hidden):
        detail = "one run a task shows no noise; the first round will say what it can detect"
        yield Finding("gate", "ok", detail)
        return
    found = resolution(
        Readings(None, hidden, [as_reading(sample)], setup.suite.sizes("hidden")),
        rule,
        budget=split.gate,
    )
    if len({(run.task, run.score) for run in sample}) == len(hidden):
        yield Finding("gate", "ok", "these runs show no noise, so it may detect any gain")
        return
    finer = found.second_mde if found.second_mde != found.mde else None
    second = f" ({signed(finer)} at the second look)" if finer else ""
    cheaper = f", or a saving of {found.saving_mde:.0%}" if found.saving_mde < 1 else ""
    yield Finding(
        "gate",
        "ok",
        f"with a run sd of {found.run_sd:.3g} it can detect a gain of {signed(found.mde)}{second}, "
        f"less as the pool grows or pairing removes noise{cheaper}",
    )


def _money(setup: Setup, runs: list[StoredRun]) -> str:
    proposer, cap = setup.settings.proposer, f"${setup.settings.budget.usd_per_round:g}"
    if proposer.kind == "command" and not proposer.usd_per_call:
        spent = "whatever the command spends (set [proposer] usd_per_call to cap it)"
        return f"{cap}, besides {spent}" if any(run.usd for run in runs) else spent
    return cap if proposer.kind != "local" or any(run.usd for run in runs) else "no money"
