"""The built-in suites. A task's module is imported only when the task is used."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module

from rsi.tasks.builtin.stated import Stated
from rsi.tasks.task import SetName, Task

MAIN = (
    "van-dispatch",
    "bin-packing",
    "changeover",
    "facility-location",
    "floor-plan",
    "job-shop",
    "log-dictionary",
    "max-cut",
    "portfolio",
    "register-spill",
    "set-cover",
    "tour",
)
OPTIMIZATION: Mapping[SetName, tuple[str, ...]] = {
    "hidden": MAIN,
    "practice": ("due-dates", "flow-shop", "independent-set"),
    "older": ("bookings", "knapsack", "load-balance"),
}
BUILT_IN = (*MAIN, "optimization", "planning")


def task_named(name: str) -> Task:
    task: Task = import_module(f"{__package__}.{name.replace('-', '_')}").TASK
    return task


def tasks_of(suite: str) -> list[Task]:
    if suite in MAIN:
        return [task_named(suite)]
    if suite == "planning":
        return list(import_module(f"{__package__}.planning").TASKS)
    return [
        Stated(**vars(replace(task_named(name), sets=[set_name])))
        for set_name, names in OPTIMIZATION.items()
        for name in names
    ]
