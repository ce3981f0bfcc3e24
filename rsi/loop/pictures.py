"""Has v0 and the incumbent solve one practice instance, for the report to draw.

These runs are evidence of nothing, so the ledger does not hold them and they need no lock.
"""

from typing import get_args

import structlog

from rsi.errors import RsiError, Stopped, UsageError
from rsi.loop.control import Control, event_when
from rsi.loop.instances import Instances
from rsi.loop.launch import runner_for
from rsi.loop.setup import Setup
from rsi.runs.execution import Executor
from rsi.settings.file import read_settings
from rsi.store.flags import Flag, Flags
from rsi.store.ledger import Ledger
from rsi.store.lock import writer
from rsi.store.pictures import Pictures, Scene, Solution, Subject, read_pictures, write_pictures
from rsi.store.workspace import Workspace
from rsi.tasks import builtin
from rsi.tasks.builtin.registry import BUILT_IN
from rsi.tasks.builtin.stated import bare
from rsi.tasks.formats.format import format_of
from rsi.tasks.task import Invalid, Problem, Task
from rsi.trees.tree import Tree

log = structlog.get_logger()

_MOST_SCENES = 3
_SUBJECTS: dict[str, Subject] = {f"{builtin.__name__}.{name}": name for name in get_args(Subject)}


def take_pictures(setup: Setup, ledger: Ledger, control: Control) -> None:
    """Unless they are up to date, or would cost money. A failure only leaves them as they were."""
    flags = Flags(setup.workspace)
    generations = ledger.generations.get("v0"), ledger.generations.incumbent()
    practised = (setup.suite.tasks[name] for name in setup.suite.names("practice"))
    tasks = [task for task in practised if _subject(task)][:_MOST_SCENES]
    old, new = read_pictures(setup.workspace), generations[-1].tree
    current = (old.tree, old.conditions) == (new, setup.conditions)
    if not tasks or current or setup.settings.solver.model or Flag.STOP in flags:
        return
    trees = {each.tag: ledger.trees.load(each.tree) for each in generations}
    try:
        with (
            event_when(lambda: control.told_to_stop(flags)) as stop,
            runner_for(setup, setup.settings.solver, stop) as runner,
        ):
            draw = Instances(setup).draw
            scenes = tuple(_scene(runner, task, draw(task.name, 0, False), trees) for task in tasks)
    except Stopped:
        return
    except RsiError as fault:
        log.warning(f"the report's pictures were not taken: {fault}")
        return
    write_pictures(setup.workspace, Pictures(tree=new, conditions=setup.conditions, scenes=scenes))


def take_pictures_if_idle(workspace: Workspace, control: Control) -> None:
    """Runs beside a round would disturb its timings, and the round ends by taking them anyway.

    A user's own tasks are left to rounds too, so that reading the record never runs their code.
    """
    try:
        suite = read_settings(workspace.settings).tasks.suite
    except UsageError:
        return  # the report says so
    if suite in BUILT_IN and not writer(workspace.vault):
        with Ledger(workspace) as ledger:
            take_pictures(Setup.load(workspace), ledger, control)


def _subject(task: Task) -> Subject | None:
    """By grader, not by name: a user's own task may have any name."""
    return _SUBJECTS.get(getattr(task.grade, "__module__", ""))


def _scene(runner: Executor, task: Task, problem: Problem, trees: dict[str, Tree]) -> Scene:
    instance, form = bare(task, problem.instance), format_of(task)
    assert form
    solutions = []
    for tag, tree in trees.items():
        answer = runner.run(tree, problem.instance).answer
        try:
            objective = form.objective(instance, answer)
        except Invalid:
            answer, objective = None, None
        solutions.append(Solution(tag=tag, answer=answer, objective=objective))
    return Scene(task=task.name, subject=_subject(task), instance=instance, solutions=solutions)
