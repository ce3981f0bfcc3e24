"""The CPU cost of one confined run, against a bare `python` launch.

    python benchmarks/overhead.py [--runs N]

Every process counts: the loop, the fork server and the solver. Starting the workers does not.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from threading import Event

from rsi.runs.runner import Runner
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import File, Tree

SMALL = "import numpy as np\n\ndef solve(instance):\n    return np.sort(instance)\n"
BUSY = "def solve(steps):\n    return sum(i * i for i in range(steps))\n"
INSTANCE = list(range(100, 0, -1))
ONE_WORKER = SolverSettings(workers=1)


def solver(source: str, files: int = 1) -> Tree:
    others = {f"lib/{n // 100}/{n}.py": File(b"x = %d\n" % n) for n in range(files - 1)}
    return Tree({"solve.py": File(source.encode()), **others})


def cpu_ms(work: Callable[[], object]) -> float:
    def so_far() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before = so_far()
    work()
    return 1000 * (so_far() - before)


def run_all(trees: list[Tree]) -> None:
    with Runner(ONE_WORKER, [], Event()) as runner:
        for tree in trees:
            execution = runner.run(tree, INSTANCE)
            assert execution.status == "ok", execution.error


def per_run_ms(trees: list[Tree]) -> float:
    return (cpu_ms(lambda: run_all(trees)) - cpu_ms(lambda: run_all(trees[:1]))) / (len(trees) - 1)


def variants(files: int, count: int) -> list[Tree]:
    base = solver(SMALL, files)
    return [base.changed({"solve.py": File(f"{SMALL}# {n}\n".encode())}) for n in range(count)]


def bare_ms(count: int) -> float:
    command = [sys.executable, "-c", f"{SMALL}print(solve({INSTANCE}))"]
    env = {"OPENBLAS_NUM_THREADS": "1"}
    return statistics.mean(
        cpu_ms(lambda: subprocess.run(command, env=env, capture_output=True, check=True))
        for _ in range(count)
    )


def metered_ms(pairs: int) -> list[float]:
    """What the runner reports for about 20 ms of work, and for 30% less, interleaved."""
    steps = int(20 * 10**6 / cpu_ms(lambda: sum(i * i for i in range(10**6))))
    tree = solver(BUSY)
    with Runner(ONE_WORKER, [], Event()) as runner:
        rows = [[runner.run(tree, n).cpu_s for n in (steps, steps * 7 // 10)] for _ in range(pairs)]
    return [1000 * statistics.mean(column) for column in zip(*rows, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    print(f"bare python with numpy        {bare_ms(10):6.1f} ms")
    print(f"confined, the same tree       {per_run_ms([solver(SMALL)] * runs):6.1f} ms")
    print(f"a new 1-file tree each run    {per_run_ms(variants(1, runs)):6.1f} ms")
    print(f"a new 2,000-file tree each    {per_run_ms(variants(2000, runs)):6.1f} ms")
    full, cheaper = metered_ms(24)
    print(f"30% less work is metered as   {1 - cheaper / full:6.0%} less, of {full:.1f} ms")


if __name__ == "__main__":
    main()
