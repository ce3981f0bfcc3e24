"""The tasks of one workspace: built in, from the user's own file, or made by an adapter."""

import ast
import hashlib
import json
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from rsi.errors import UsageError
from rsi.settings.tasks import GRADINGS, TaskSettings
from rsi.tasks.adapters.dataset import dataset_task
from rsi.tasks.adapters.examples import read_examples
from rsi.tasks.adapters.harness import Harness, evaluator_files, overlaid
from rsi.tasks.adapters.metric import metric_task
from rsi.tasks.adapters.openevolve import openevolve_harness, openevolve_task
from rsi.tasks.builtin.registry import BUILT_IN, tasks_of
from rsi.tasks.data_files import digest, matching
from rsi.tasks.faults import blaming, shown
from rsi.tasks.task import Part, SetName, Task
from rsi.tasks.user_code import load_code
from rsi.text import counted
from rsi.trees.tree import Tree

_BUILT_IN = Path(__file__).with_name("builtin")
_SHARED_BY_BUILT_IN = ("grading.py", "search.py", "stated.py")
_PLANNING = Path(__file__).with_name("planning")
_BEHIND_PLANNING = (
    "families.toml",
    *(f"{name}.py" for name in ("certificate", "families", "grader", "oracle", "pairs", "problem")),
)


@dataclass(frozen=True)
class Suite:
    tasks: Mapping[str, Task]
    fingerprint: str
    """Scores are comparable only while this stays the same."""
    sources: tuple[Path, ...] = ()
    """The user's file, the local modules that it imports, and any data set. They are private."""
    data: tuple[Path, ...] = ()
    """The files that the user's code reads."""
    harness: Harness | None = None
    doubts: tuple[str, ...] = ()
    """What the user should look into."""
    sampled: tuple[SetName, ...] = ()
    """The sets that the gate takes as one task, whose every instance is of a random member."""

    def names(self, set_name: SetName) -> list[str]:
        return [name for name, task in self.tasks.items() if set_name in task.sets]

    def gated(self, set_name: SetName) -> list[str]:
        """The set's tasks as the gate knows them."""
        return [_label(set_name)] if set_name in self.sampled else self.names(set_name)

    def resolve(self, name: str, number: int) -> tuple[Task, int]:
        """The task that a run is of, and the number of its instance there."""
        if members := self._members.get(name):
            number, place = divmod(number, len(members))
            name = members[place]
        return self.tasks[name], number

    def sizes(self, part: Part) -> dict[str, int]:
        """How many instances each finite task has in this part."""
        sizes = {name: len(task.seeds[part]) for name, task in self.tasks.items() if task.seeds}
        for label, members in self._members.items():
            # Each member gives equally many, so that all weigh the same and none is met twice.
            if finite := [sizes[name] for name in members if name in sizes]:
                sizes[label] = len(members) * min(finite)
        return sizes

    @property
    def launch(self) -> Mapping[str, object]:
        """The keys of [solver] that the tasks set."""
        return self.harness.launch if self.harness else {}

    def staged(self, solver: Tree) -> Tree:
        """The files that a run gets."""
        return overlaid(solver, self.harness.files) if self.harness else solver

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        return {_label(set_name): self.names(set_name) for set_name in self.sampled}


def _label(set_name: SetName) -> str:
    return f"any\N{NO-BREAK SPACE}{set_name} task"  # no task's own name can hold that space


def load_suite(settings: TaskSettings | str, workspace: Path) -> Suite:
    """A string is a built-in suite's name, or the path of a Python file from the workspace."""
    if isinstance(settings, str):
        settings = TaskSettings(suite=settings)
    if settings.data:
        return _of_data(settings, workspace, workspace / settings.data)
    if settings.metric or settings.openevolve:
        return _with_harness(settings, evaluator_files(workspace))
    if settings.suite in BUILT_IN:
        return _suite(tasks_of(settings.suite))
    if not settings.suite.endswith(".py"):
        raise UsageError(
            f"there is no suite {settings.suite!r}; set [tasks] suite to a .py file "
            f"or one of {', '.join(BUILT_IN)}"
        )
    code = load_code(settings.suite, workspace, "suite")
    data = code.data if settings.files is None else _named(settings, workspace)
    return _suite(_checked(settings.suite, code.defined.get("TASKS")), code.sources, data)


def _of_data(settings: TaskSettings, workspace: Path, path: Path) -> Suite:
    own, sources, data = None, list[Path](), list[Path]()
    if settings.grading not in GRADINGS:
        code = load_code(settings.grading, workspace, "grading")
        if not callable(own := code.defined.get("grade")):
            raise UsageError(f"{settings.grading} must define grade(example, answer, expected)")
        sources, data = code.sources, [file for file in code.data if file != path.resolve()]
    with blaming(path):
        examples = read_examples(path, settings.inputs, settings.expected)
        task = dataset_task(settings, examples, own)
    rules = settings.model_dump(include={"grading", "extract", "tolerance"})
    suite = _suite([task], sources, data, [examples.digest(), rules])
    doubts = [
        f"{path.name} gives different answers to {counted(len(examples.conflicts), 'input')}, "
        f"first in {examples.unit}s {one} and {other}; the commonest answer is used"
        for one, other in examples.conflicts[:1]
    ]
    return replace(suite, sources=(*sources, path.resolve()), doubts=tuple(doubts))


def _with_harness(settings: TaskSettings, files: Tree) -> Suite:
    if settings.metric:
        task, harness = metric_task(settings), Harness(files, {"answer": "output"})
    else:
        task, harness = openevolve_task(settings), openevolve_harness(settings, files)
    facts = [harness.files.id, settings.model_dump(mode="json", exclude_defaults=True)]
    return replace(_suite([task], facts=facts), harness=harness)


def _suite(
    tasks: Sequence[Task],
    sources: Sequence[Path] = (),
    data: Sequence[Path] = (),
    facts: Sequence[object] = (),
) -> Suite:
    facts = [*facts, *sorted((file.name, digest(file)) for file in data)]
    fingerprint = _fingerprint(tasks, {*sources, *_built_in_sources(tasks)}, facts)
    return Suite({task.name: task for task in tasks}, fingerprint, tuple(sources), tuple(data))


def _named(settings: TaskSettings, workspace: Path) -> list[Path]:
    found: set[Path] = set()
    for pattern in settings.files or ():
        try:
            files = set(matching(workspace, pattern))
        except (ValueError, IndexError):
            files = set()
        if not files:
            raise UsageError(f"[tasks] files: no file matches {pattern!r}; correct or remove it")
        found |= files
    return sorted(found)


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


def _built_in_sources(tasks: Sequence[Task]) -> set[Path]:
    """A user's tasks may borrow a built-in generator or grader, too."""
    functions = [function for task in tasks for function in (task.generate, task.grade)]
    files = {Path(f.__code__.co_filename) for f in functions if hasattr(f, "__code__")}
    ours = {file for file in files if file.parent == _BUILT_IN}
    if _BUILT_IN / "planning.py" in ours:
        return ours | {_PLANNING / name for name in _BEHIND_PLANNING}
    return ours | {_BUILT_IN / name for name in _SHARED_BY_BUILT_IN} if ours else ours


def _fingerprint(tasks: Sequence[Task], sources: Iterable[Path], facts: Sequence[object]) -> str:
    """Of what the code says, whatever its comments, its layout or the folder that it is in."""
    declared = [(t.name, t.statement, t.direction, t.failure, t.sets) for t in tasks]
    code = sorted((file.name, _meaning(file)) for file in sources)
    return hashlib.sha256(json.dumps([declared, code, facts]).encode()).hexdigest()


def _meaning(file: Path) -> str:
    if file.suffix == ".toml":
        return json.dumps(tomllib.loads(file.read_text(encoding="utf-8")))
    return ast.unparse(ast.parse(file.read_bytes()))
