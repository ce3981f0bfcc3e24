"""Simulated experiments whose true mean effect is known. Run it for the table in the docs."""

import math
import random
from statistics import NormalDist

from rsi.stats.pairs import Pair, summarise


def normal(rng, tasks, instances, repeats=1, task_sd=0.1, effect=0.3):
    """Repeats share nearly all of their instance's luck."""
    for task in range(tasks):
        own = rng.gauss(effect, task_sd)
        for instance in range(instances):
            luck = rng.gauss(own, 0.2)
            for _ in range(repeats):
                yield Pair(str(task), instance, 0, rng.gauss(luck, 0.01))


def passes(rng, control, treated):
    """Eight tasks of three instances, in which the treated arm's pass rate varies by task."""
    for task in range(8):
        room = min(treated, 1 - treated)
        own = rng.uniform(treated - room, treated + room)
        for instance in range(3):
            yield Pair(str(task), instance, rng.random() < control, rng.random() < own)


def calls(rng):
    """Six tasks of ten instances. Ratios are lognormal, so reductions are skewed."""
    for task in range(6):
        own = NormalDist(-0.7, 0.3).inv_cdf(rng.random())
        for instance in range(10):
            yield Pair(str(task), instance, 14, 14 * rng.lognormvariate(own, 0.4))


WORLDS = {
    "8 tasks of 5, tasks differ": (lambda r: normal(r, 8, 5), "gain", "task", 0.3),
    "3 tasks of 8, 4 repeats": (lambda r: normal(r, 3, 8, 4), "gain", "task", 0.3),
    "1 task of 30, 3 repeats": (lambda r: normal(r, 1, 30, 3, 0), "gain", "instance", 0.3),
    "pass or fail": (lambda r: passes(r, 0.8, 0.5), "loss", "task", 0.3),
    "rare failures": (lambda r: passes(r, 1, 0.95), "loss", "task", 0.05),
    "skewed reductions": (calls, "reduction", "task", 1 - math.exp(-0.7 + 0.25 / 2)),
}


def coverage(name, trials):
    draw, scale, cluster, truth = WORLDS[name]
    rng = random.Random(name)
    intervals = (summarise(list(draw(rng)), scale, cluster).interval for _ in range(trials))
    return sum(low <= truth <= high for low, high in intervals) / trials


if __name__ == "__main__":
    for name in WORLDS:
        print(f"{name}: {coverage(name, 5000):.1%}")
