"""`rsi solve` and `rsi grade`: a solver and a grader at work on the user's own files."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic import JsonValue

from rsi.errors import UsageError
from rsi.gateway.money import Till
from rsi.loop.control import Control, event_when
from rsi.loop.launch import open_runner
from rsi.loop.money import Purse
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.store.ledger import Ledger
from rsi.tasks.files import Appraisal, appraise, read_answers, read_instances
from rsi.tasks.suite import Suite
from rsi.tasks.task import Task
from rsi.trees.tree import Tree

_AHEAD = 16  # runs for each worker, so that one slow instance does not leave the others idle


@dataclass(frozen=True)
class Marked:
    instance: str
    appraisal: Appraisal
    answer: JsonValue


def pick_task(suite: Suite, name: str | None) -> Task:
    if name is None and len(suite.tasks) == 1:
        [name] = suite.tasks
    if name is None or name not in suite.tasks:
        problem = f"there is no task {name!r}" if name else "there are several tasks"
        raise UsageError(f"{problem}; give --task one of {', '.join(suite.tasks)}")
    return suite.tasks[name]


def solve(setup: Setup, control: Control, tree: Tree, task: Task, path: Path) -> Iterator[Marked]:
    try:
        instances, staged = read_instances(task, path), setup.suite.staged(tree)
    except UsageError as error:
        if not setup.suite.harness:
            raise
        raise UsageError(
            "this solver's evaluator makes its own instances, so there is no file to solve; "
            "use the files in solver/ in your project"
        ) from error
    # Only a solver that spends money needs to write, and so to wait for a round.
    paid = setup.settings.solver.model is not None
    with (
        writing(setup.workspace, control) if paid else Ledger(setup.workspace) as ledger,
        event_when(lambda: control.interrupted) as stop,
        open_runner(setup, Till(Purse(ledger, setup.settings, payer="solver")), stop) as runner,
        ExitStack() as stack,
    ):
        threads = ThreadPoolExecutor(runner.workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        futures = (threads.submit(runner.run, staged, named.instance) for named in instances)
        under_way = deque(islice(futures, _AHEAD * runner.workers))
        for named in instances:
            under_way.extend(islice(futures, 1))
            if (execution := under_way.popleft().result()).status == "ok":
                yield Marked(named.name, appraise(task, named, execution.answer), execution.answer)
            else:
                yield Marked(named.name, Appraisal(False, None, execution.error), None)


def grade(task: Task, path: Path, answer_path: Path) -> Iterator[Marked]:
    instances = read_instances(task, path)
    for named, answer in zip(instances, read_answers(task, answer_path, instances), strict=True):
        yield Marked(named.name, appraise(task, named, answer), answer)
