"""The usual mistakes in tasks, which `rsi check` looks for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from pydantic import JsonValue

from rsi.check.finding import Finding
from rsi.errors import TaskError
from rsi.loop.scorer import Scorer
from rsi.loop.setup import Setup
from rsi.propose.regions import editable_paths
from rsi.stats.plan import Job
from rsi.store.runs import Purpose, StoredRun
from rsi.tasks.task import Problem, Task
from rsi.trees.tree import File, Tree

_NONSENSE: tuple[JsonValue, ...] = (None, "qzx junk", {"qzx": "junk"}, ["qzx", None])
_BLANKS: tuple[JsonValue, ...] = ([], {}, "")
"""These may be real answers, though hardly good ones."""
_TRIED = 3


def probe_generator(task: Task) -> Iterator[Finding]:
    first, *others = _seeds(task, 11)
    problem = task.draw(first)
    if problem != task.draw(first):
        detail = f"{task.name} gives other instances for the same seed; draw only from the seed"
        yield Finding("tasks", "fault", detail)
    elif all(task.draw(seed) == problem for seed in others):
        detail = f"{task.name} ignores its seed, so its hidden instance is the one practised on"
        yield Finding("tasks", "warning", detail)


def check_grading(
    setup: Setup, scorer: Scorer, tree: Tree, runs: list[StoredRun]
) -> Iterator[Finding]:
    shared = setup.suite.harness is not None
    by_task = defaultdict(list)
    for run in runs:
        by_task[run.task].append(run)
    for name, task in setup.suite.tasks.items():
        own = by_task[name]
        yield from _probe_headroom(task, own, shared=shared)
        if shared:
            yield from _with_no_solver(setup, scorer, tree, own)
        else:
            yield from _probe_grader(task, own)


def _probe_grader(task: Task, runs: Sequence[StoredRun]) -> list[Finding]:
    """The gravest thing that the grader does with junk. `runs` are the incumbent's."""
    problems = [task.draw(seed) for seed in _seeds(task, _TRIED)]
    incumbent = fmean(run.score for run in runs)
    found = [_with_junk(task, problems, junk, incumbent) for junk in (*_NONSENSE, *_BLANKS)]
    return sorted(filter(None, found), key=lambda finding: finding.state != "fault")[:1]


def _probe_headroom(task: Task, runs: Sequence[StoredRun], *, shared: bool) -> Iterator[Finding]:
    """`shared`: the evaluator runs with the solver, and may well give one score every time."""
    scores = {task.sign * run.score for run in runs}
    if len(runs) < _TRIED or len(scores) > 1 or all(run.failed for run in runs):
        return
    [score] = scores
    said = f"it scores {score:g} on all {len(runs)} instances of {task.name}"
    if score == task.failure:
        detail = f"{said}, as a failure does, so a small gain cannot show"
        why = next((run.error for run in runs if run.error), "start from a better solver")
        yield Finding("solver", "warning", f"{detail}; {why}")
    elif not shared or score in ((1, 100) if task.direction == "max" else (0,)):
        detail = f"{said}, so it may have no headroom; harder instances would leave more to gain"
        yield Finding("solver", "warning", detail)


def _seeds(task: Task, count: int) -> Sequence[int]:
    return task.seeds["practice"][:count] if task.seeds else range(1, count + 1)


def _with_junk(
    task: Task, problems: Sequence[Problem], junk: JsonValue, incumbent: float
) -> Finding | None:
    try:
        worst = min(task.sign * task.mark(problem, junk).score for problem in problems)
    except TaskError as error:
        crashed = error.__cause__ is not None
        detail = f"the answer {junk!r} would stop a round: {error}"
        return Finding("grader", "warning" if crashed else "fault", detail)
    nonsense, as_good = junk in _NONSENSE, worst >= incumbent
    # Against a reference, junk may earn partial credit.
    if worst > task.sign * task.failure and (as_good or (nonsense and not task.reference)):
        return Finding(
            "grader",
            "fault" if nonsense and as_good else "warning",
            f"{task.name} accepts the junk answer {junk!r}, and scores it {task.sign * worst:g}; "
            "check each answer, and raise Invalid",
        )
    return None


def _with_no_solver(
    setup: Setup, scorer: Scorer, tree: Tree, runs: list[StoredRun]
) -> Iterator[Finding]:
    """The junk that an evaluator can be given is a solver whose files are empty."""
    if not (valid := [run for run in runs if not run.failed]):
        return
    editable = editable_paths(tree, setup.settings.solver.editable)
    emptied = tree.changed({path: File(b"", tree[path].executable) for path in editable})
    [run] = scorer.run(Purpose.CHECK, [Job(emptied, valid[0].task, valid[0].seed)])
    task = setup.suite.tasks[run.task]
    if run.score >= min(each.score for each in valid) and run.score > task.sign * task.failure:
        detail = (
            f"with the solver's files emptied, {task.name} is still {task.sign * run.score:g}; "
            "have the evaluator use them by a relative path, and check their results"
        )
        yield Finding("grader", "warning", detail)
