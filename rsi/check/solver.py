"""A sample of the solver's runs, and what they show."""

import math
import random
import time
from collections import Counter
from statistics import fmean

from rsi.check.finding import Finding
from rsi.loop.scorer import Scorer
from rsi.loop.setup import Setup
from rsi.stats.plan import Job
from rsi.stats.rule import Rule
from rsi.store.runs import Purpose, StoredRun
from rsi.tasks.adapters.harness import FOLDER
from rsi.tasks.task import SEED_LIMIT
from rsi.text import counted, one_line
from rsi.trees.tree import Tree

SAMPLE_S = 30
"""After this long, the sample of runs grows no further."""
FEWEST_RUNS = 3
_MANY_TASKS = 6


def sample_runs(setup: Setup, scorer: Scorer, tree: Tree, rule: Rule) -> list[StoredRun]:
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


def check_solver(setup: Setup, tag: str, runs: list[StoredRun]) -> Finding:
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
    if "printed no answer" in why and setup.launch.command_line.endswith(".py"):
        return f'{why}, or replace [solver] command with entry = "FILE.py:FUNCTION"'
    return why
