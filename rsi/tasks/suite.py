"""The tasks of one workspace: built in, or from the user's own file."""

import ast
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rsi.errors import UsageError
from rsi.tasks.builtin import grading
from rsi.tasks.builtin.registry import BUILT_IN, tasks_of
from rsi.tasks.faults import crash_report, shown
from rsi.tasks.task import SetName, Task
from rsi.tasks.user_code import local_sources, run_afresh


@dataclass(frozen=True)
class Suite:
    tasks: Mapping[str, Task]
    fingerprint: str
    """Scores are comparable only while this stays the same."""
    path: Path | None = None
    sources: tuple[Path, ...] = ()
    """The user's file and the local modules that it imports."""

    def names(self, set_name: SetName) -> list[str]:
        return [name for name, task in self.tasks.items() if set_name in task.sets]


def load_suite(name: str, workspace: Path) -> Suite:
    """`name` is a built-in suite's, or the path of a Python file from the workspace."""
    if name in BUILT_IN:
        return _suite(tasks_of(name))
    if not name.endswith(".py"):
        raise UsageError(
            f"there is no suite {name!r}; set [tasks] suite to a .py file "
            f"or one of {', '.join(BUILT_IN)}"
        )
    path = (workspace / name).resolve()
    if not path.is_file():
        raise UsageError(f"{path} is not a file; create it, or correct [tasks] suite")
    try:
        listed = vars(run_afresh(path)).get("TASKS")
        sources = sorted(local_sources(path))
    except (Exception, SystemExit) as error:
        raise UsageError(f"{name} cannot be loaded: {crash_report(error)}") from error
    _refuse_solver_code(name, sources, workspace)
    return _suite(_checked(name, listed), path, sources)


def _suite(tasks: Sequence[Task], path: Path | None = None, sources: Sequence[Path] = ()) -> Suite:
    fingerprint = _fingerprint(tasks, {*sources, *_built_in_sources(tasks)})
    return Suite({task.name: task for task in tasks}, fingerprint, path, tuple(sources))


def _checked(file: str, tasks: object) -> Sequence[Task]:
    if tasks is None:
        raise UsageError(f"{file} defines no TASKS; add TASKS = [Task(...)]")
    if not isinstance(tasks, list | tuple) or not all(isinstance(task, Task) for task in tasks):
        raise UsageError(f"{file}: TASKS is {shown(tasks)}; make it a list of rsi.Task")
    for name, count in Counter(task.name for task in tasks).items():
        if count > 1:
            raise UsageError(f"{file}: {count} tasks are named {name!r}; give each its own name")
    for needed in ("practice", "hidden"):
        if not any(needed in task.sets for task in tasks):
            raise UsageError(
                f"{file} has no {needed} task; add one to TASKS with {needed!r} among its sets"
            )
    return tasks


def _refuse_solver_code(file: str, sources: Iterable[Path], workspace: Path) -> None:
    solver = (workspace / "solver").resolve()
    for source in sources:
        if source.resolve().is_relative_to(solver):
            raise UsageError(
                f"{file} uses {source.name} from solver/, so a proposal could rewrite its own "
                "grader; keep a copy of that code outside solver/"
            )


def _built_in_sources(tasks: Sequence[Task]) -> set[Path]:
    """A user's tasks may borrow a built-in generator or grader, too."""
    functions = [function for task in tasks for function in (task.generate, task.grade)]
    files = {Path(f.__code__.co_filename) for f in functions if hasattr(f, "__code__")}
    ours = {file for file in files if file.parent == Path(grading.__file__).parent}
    return ours | {Path(grading.__file__)} if ours else ours


def _fingerprint(tasks: Sequence[Task], sources: Iterable[Path]) -> str:
    """Of what the code says, whatever its comments, its layout or the folder that it is in."""
    declared = [(t.name, t.statement, t.direction, t.failure, t.sets) for t in tasks]
    code = sorted((file.name, ast.unparse(ast.parse(file.read_bytes()))) for file in sources)
    return hashlib.sha256(json.dumps([declared, code]).encode()).hexdigest()
