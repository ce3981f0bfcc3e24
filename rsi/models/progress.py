"""Progress on stderr: a bar on a terminal, and a few plain lines anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

Show = Callable[[str, int, int], None]  # the stage, and how much of its total is done


@contextmanager
def show_progress(subject: str) -> Iterator[Show]:
    if not sys.stderr.isatty():
        yield _lines(subject)
        return
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        tasks: dict[str, TaskID] = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(f"{stage} {subject}", total=None)
            bar.update(tasks[stage], completed=done, total=total or None)

        yield show


def _lines(subject: str) -> Show:
    printed = set()

    def show(stage: str, done: int, total: int) -> None:
        line = f"{stage} {subject}" + (f": {4 * done // total * 25}%" if total else "")
        if line not in printed:
            printed.add(line)
            print(line, file=sys.stderr, flush=True)

    return show
