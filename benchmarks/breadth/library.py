"""One library call on scores that cost nothing, so that all of its time is rsi's own.

python -m benchmarks.breadth.library CALL TASKS [BUDGET]
"""

import json
import random
import resource
import sys
import time

import rsi
from rsi.stats import climb, judge  # noqa: F401  (loading them is timed apart, as `import`)

CALLS = ("Pool.fill", "judge", "climb", "climb, 100,000 runs")


class World:
    """A solver is its true score, and the part of that which its last change added."""

    def __init__(self):
        self.rng, self.runs = random.Random(0), 0

    def run(self, solver, task, seed):
        self.runs += 1
        return solver[0] + len(task) + seed % 100 / 500 + self.rng.gauss(0, 0.2)

    def propose(self, parent):
        return merge(parent, (None, self.rng.gauss(-0.03, 0.05)))


def merge(base, proposal):
    return base[0] + proposal[1], proposal[1]


def main():
    call, count = sys.argv[1], int(sys.argv[2])
    world, tasks, start = World(), [f"task-{n}" for n in range(count)], (0, 0)
    pool = rsi.Pool(lambda task, seed: world.run(start, task, seed), tasks)
    if call == "judge":
        pool.fill(15)
    world.runs, cpu, wall = 0, time.process_time(), time.perf_counter()
    if call == "Pool.fill":
        pool.fill(15)
    elif call == "judge":
        rsi.judge(lambda task, seed: world.run((0.05, 0.05), task, seed), pool)
    else:
        budget = 3_000 if call == "climb" else 100_000
        options = {"budget": budget, "proposal_cost": 4, "merge": merge}
        rsi.climb(start, world.propose, world.run, tasks, **options)
    figures = {"cpu_s": time.process_time() - cpu, "wall_s": time.perf_counter() - wall}
    mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps(figures | {"mb": mb, "status": 0, "runs": world.runs}))


if __name__ == "__main__":
    main()
