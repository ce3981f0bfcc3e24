"""What each built-in task costs to generate and grade, and how its template starts.

    python benchmarks/tasks.py [--instances N]

The cost is the CPU time of drawing an instance and grading one answer to it for the first time,
which includes finding the reference. Solvers run in this process, and are not timed.
"""

import argparse
import sys
import time
from collections.abc import Callable
from importlib import import_module
from statistics import mean
from typing import Any

from rsi.tasks.builtin.registry import OPTIMIZATION, task_named
from rsi.tasks.task import Task
from rsi.tasks.templates import TEMPLATES
from rsi.trees.tree import Tree

TARGET_MS = 50

Solve = Callable[[Any], Any]


def loaded(tree: Tree) -> Solve:
    names: dict[str, Any] = {}
    exec(tree["solve.py"].data, names)
    return names["solve"]


def run(task: Task, solve: Solve, seed: int) -> tuple[float, float]:
    """The score, and the milliseconds spent outside the solver."""
    answer = solve(task.draw(seed).instance)
    start = time.process_time()
    mark = task.mark(task.draw(seed), answer)
    spent = 1000 * (time.process_time() - start)
    assert not mark.invalid, mark.invalid
    return mark.score, spent


def measure(name: str, instances: int) -> float:
    """Prints the task's row, and returns its dearest instance's milliseconds."""
    task, template = task_named(name), TEMPLATES.get(name)
    solve = loaded(template.solver()) if template else import_module(task.grade.__module__).baseline
    scores, costs = zip(*(run(task, solve, seed) for seed in range(instances)), strict=True)
    cells = [f"`{name}`", f"{mean(costs):.0f}", f"{max(costs):.0f}"]
    if template:
        solve = loaded(template.yardstick[1])
        yardstick = mean(run(task, solve, seed)[0] for seed in range(instances))
        above = mean(score > 0 for score in scores)
        cells += [f"{mean(scores):.2f}", f"{above:.0%}", f"{yardstick:.2f}"]
    print("|", " | ".join(cells + [""] * (6 - len(cells))), "|", flush=True)
    return max(costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--instances", type=int, default=100)
    instances = parser.parse_args().instances
    print("| task | mean ms | most ms | v0 score | v0 above 0 | yardstick score |")
    print("| --- " * 6 + "|")
    names = [name for names in OPTIMIZATION.values() for name in names]
    if slow := [name for name in names if measure(name, instances) >= TARGET_MS]:
        sys.exit(f"an instance took {TARGET_MS} ms or more in {', '.join(slow)}")


if __name__ == "__main__":
    main()
