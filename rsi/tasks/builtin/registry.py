"""The built-in suites. A task's module is imported only when the task is used."""

from importlib import import_module

from rsi.tasks.task import Task

MAIN = ("van-dispatch", "bin-packing")
BUILT_IN = MAIN


def task_named(name: str) -> Task:
    task: Task = import_module(f"{__package__}.{name.replace('-', '_')}").TASK
    return task


def tasks_of(suite: str) -> list[Task]:
    return [task_named(suite)]
