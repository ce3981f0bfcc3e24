"""Simulated solvers of known quality, so that a verdict can be marked right or wrong."""

import math
import random
import statistics
from dataclasses import dataclass, replace
from functools import partial

import rsi

# Each shape has a mean of 0 and an sd of 1.
SHAPES = {
    "normal": lambda rng: rng.gauss(),
    "jackpots": lambda rng: rng.expovariate(1) - 1,
    "lognormal": lambda rng: (rng.lognormvariate(0, 1) - 1.6487) / 2.1612,
    "crashes": lambda rng: 0.28 * rng.gauss() + 0.96 * (-3 if rng.random() < 0.1 else 1 / 3),
    "heavy": lambda rng: rng.gauss() / math.sqrt(rng.gammavariate(1.5, 2)),  # Student's t, 3 df
}


@dataclass(frozen=True)
class World:
    """A score is its task's level, the instance's luck, and the luck of the run itself."""

    n_tasks: int = 12
    run_sd: float = 0.27
    instance_sd: float = 0.0
    shape: str = "normal"
    ladder: float = 1.0  # the last task's noise over the first's
    pass_fail: bool = False
    cost_sd: float = 0.2  # of the log of a run's cost
    scale: float = 1.0
    shift: float = 0.0

    @property
    def tasks(self):
        return [f"t{i}" for i in range(self.n_tasks)]

    def solver(self, seed, gain=0.0, **traits):
        return Solver(self, seed, gain, **traits)


class Solver:
    """A `run(task, seed)` function that counts its calls. `seed` picks its own luck."""

    def __init__(self, world, seed, gain, *, by_task=None, touches=1.0, wobble=0.0, cost=None):
        self.world, self.gain, self.by_task, self.cost = world, gain, by_task or {}, cost
        self.touches = touches  # the share of instances on which it differs at all
        self.wobble = wobble  # the sd of that difference, which is the same on every repeat
        self.calls = 0
        self._rng = random.Random(f"solver {seed}")
        rungs = [world.ladder ** (i / max(world.n_tasks - 1, 1)) for i in range(world.n_tasks)]
        rms = math.sqrt(statistics.fmean(rung**2 for rung in rungs))
        self._widths = {task: rung / rms for task, rung in zip(world.tasks, rungs, strict=True)}

    def __call__(self, task, seed):
        self.calls += 1
        world, shape = self.world, SHAPES[self.world.shape]
        mean = 0.3 + 0.1 * (int(task[1:]) % 5) + self.by_task.get(task, 0)
        luck, change = world.run_sd * shape(self._rng), self.gain
        if world.instance_sd:
            instance = random.Random(seed)
            luck += world.instance_sd * shape(instance)
            change = self.gain / self.touches + self.wobble * instance.gauss()
            change *= instance.random() < self.touches
        score = mean + change + self._widths.get(task, 1) * luck
        if world.pass_fail:
            score = float(self._rng.random() < mean + change)
        score = score * world.scale + world.shift
        if self.cost is None:
            return score
        return score, self.cost * self._rng.lognormvariate(0, world.cost_sd)


PLAIN = World()
DETERMINISTIC = World(run_sd=0, instance_sd=0.27)
NOISY_WORLDS = {
    "normal": PLAIN,
    "1 task": replace(PLAIN, n_tasks=1),
    "3 tasks": replace(PLAIN, n_tasks=3),
    "uneven tasks": replace(PLAIN, ladder=10),
    "half the luck shared": World(run_sd=0.19, instance_sd=0.19),
    "pass/fail": replace(PLAIN, pass_fail=True),
    "rare crashes": replace(PLAIN, shape="crashes"),
    "rare jackpots": replace(PLAIN, shape="jackpots"),
    "lognormal": replace(PLAIN, shape="lognormal"),
    "heavy tails": replace(PLAIN, shape="heavy"),
}


def filled(world, seed, runs=180, **traits):
    """An incumbent, and its pool of at least `runs` runs."""
    incumbent = world.solver(f"incumbent {seed}", **traits)
    pool = rsi.Pool(incumbent, world.tasks, seed=seed)
    pool.fill(max(math.ceil(runs / world.n_tasks), 2))
    return incumbent, pool


def verdicts(world, gain, trials, *, pool=180, options=None, **traits):
    """Independent gates, each with a pool of its own. The incumbent's cost is 1, if any."""
    priced = {"cost": 1.0} if "cost" in traits else {}
    judge = partial(rsi.judge, **(options or {}))
    return [
        judge(world.solver(seed, gain, **traits), filled(world, seed, pool, **priced)[1])
        for seed in range(trials)
    ]


def kept(some):
    return statistics.fmean(verdict.kept for verdict in some)


def runs(some):
    return statistics.fmean(verdict.runs for verdict in some)


def slack(rate, trials):
    """Two standard errors of a simulated rate."""
    return 2 * math.sqrt(rate * (1 - rate) / trials)


def one_pool(world, seed, candidates):
    """Verdicts on unchanged solvers, one after another, and the pool that they all met."""
    pool = filled(world, seed, 24)[1]
    return [rsi.judge(world.solver(f"{seed} {i}"), pool) for i in range(candidates)], pool


def after_drift(seed, drift, gain=0.0):
    """Every score moves once the pool is full; then comes one reading, and a candidate."""
    incumbent, pool = filled(PLAIN, seed)
    incumbent.gain = drift
    pool.fill(2)
    return rsi.judge(PLAIN.solver(seed, drift + gain), pool)


def loss_after_cheaper_keeps(seed, candidates=20, step=0.02):
    """Each candidate is `step` worse than the incumbent, at 70% of its cost."""
    best, pool = filled(PLAIN, seed, cost=1.0)
    incumbent = best
    for turn in range(candidates):
        name = f"{seed} {turn}"
        candidate = PLAIN.solver(name, incumbent.gain - step, cost=0.7 * incumbent.cost)
        verdict = rsi.judge(candidate, pool, best=None if incumbent is best else best)
        if verdict.kept:
            incumbent, pool = filled(PLAIN, name, gain=candidate.gain, cost=candidate.cost)
            if verdict.kind != "cheaper":
                best = incumbent
    return -incumbent.gain
