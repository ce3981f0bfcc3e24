"""Simulated proposals of known worth, and rounds played on them as `rsi run` plays its own."""

import copy
import itertools
import random
from dataclasses import dataclass, field
from typing import NamedTuple

import rsi
from rsi.stats.budget import split_budget
from rsi.stats.gate import gate
from rsi.stats.plan import Outcome, follow
from rsi.stats.pool import Readings
from rsi.stats.practice import Practice
from rsi.stats.readiness import assess
from rsi.stats.rig import RanDry, Rig
from rsi.stats.rule import Rule
from tests.stats.worlds import PLAIN, SHAPES, World


class Change(NamedTuple):
    gain: float = 0.0
    place: int | None = None  # two changes written apart conflict if they edit the same place
    cost: float = 1.0  # it multiplies the solver's
    crashes: float = 0.0  # on this share of instances


@dataclass(frozen=True, eq=False)
class Solver:
    changes: tuple[Change, ...] = ()
    gain: float = 0.0
    cost: float = 1.0
    crashes: float = 0.0
    inherited: int = 0  # of a proposal's changes, those that its parent had

    def plus(self, change):
        figures = (self.gain + change.gain, self.cost * change.cost)
        crashes = max(self.crashes, change.crashes)
        return Solver((*self.changes, change), *figures, crashes, len(self.changes))


START = Solver()


def merge(base, proposal):
    change = proposal.changes[-1]
    since = base.changes[proposal.inherited :]
    if change.place is not None and any(other.place == change.place for other in since):
        return None
    return base.plus(change)


def usual(seed, helpful=0.2, places=12):
    """Proposals that mostly do nothing or harm."""
    rng = random.Random(f"proposals {seed}")
    while True:
        kind, size = rng.random(), rng.expovariate(1)
        gain = 0.04 * size if kind < helpful else 0.0 if kind < 0.45 else -0.1 * size
        yield Change(gain, rng.randrange(places))


@dataclass
class Landscape:
    """The caller's side of `rsi.climb` and of practice."""

    changes: object
    world: World = PLAIN
    seed: int = 0
    price: float = 4
    priced: bool = False  # runs report a cost
    spent: float = 0
    fates: list = field(default_factory=list)

    def __post_init__(self):
        self.changes, self._rng = iter(self.changes), random.Random(f"runs {self.seed}")

    def propose(self, parent, on_trial=()):
        if (change := next(self.changes, None)) is None:
            raise RanDry
        self.spent += self.price
        return parent.plus(change)

    def outcome(self, solver, task, seed):
        self.spent += 1
        world, shape = self.world, SHAPES[self.world.shape]
        cost = solver.cost * self._rng.lognormvariate(0, world.cost_sd) if self.priced else None
        if solver.crashes and random.Random(f"crash {seed}").random() < solver.crashes:
            return Outcome(world.shift, cost, failed=True)
        score = 0.3 + 0.1 * (int(task[1:]) % 5) + solver.gain
        if world.pass_fail:
            return Outcome(float(self._rng.random() < score), cost)
        score += world.run_sd * shape(self._rng)
        if world.instance_sd:
            score += world.instance_sd * shape(random.Random(seed))
        return Outcome(score * world.scale + world.shift, cost)

    def run(self, solver, task, seed):
        return self.outcome(solver, task, seed).score

    def measure(self, jobs):
        return [self.outcome(job.solver, job.task, job.seed) for job in jobs]

    def climb(self, budget, merge=merge):
        options = {"budget": budget, "proposal_cost": self.price, "seed": self.seed}
        return rsi.climb(START, self.propose, self.run, self.world.tasks, merge=merge, **options)

    def practise(self, runs, practice=None, seed=0, **options):
        practice, limit = practice or Practice(START, self.world.tasks), self.spent + runs
        options = {"merge": merge, "observe": self.fates.append} | options
        left, price = lambda: limit - self.spent, lambda: self.price
        practice.run(Rig(self.propose, self.measure, left, price, **options), seed)
        return practice


class Loop:
    """Round after round, with the pool and practice carried over."""

    def __init__(self, landscape, budget=3000):
        self.landscape, self.budget, self.tasks = landscape, budget, landscape.world.tasks
        self.practice, self.pool = Practice(START, self.tasks), Readings(START, self.tasks)
        self._seeds = itertools.count(landscape.seed * 10**6)

    def recovers(self, gain, seed, rounds=3):
        """Does a copy of this loop keep a gain that is proposed once, when nothing else helps?"""
        changes = itertools.chain([Change(gain)], usual(seed, helpful=0))
        fork = Loop(Landscape(changes, seed=seed), self.budget)
        fork.practice, fork.pool = copy.deepcopy((self.practice, self.pool))
        return any((fork.play() or 0) > gain / 2 for _ in range(rounds))

    def play(self):
        """The true gain of what the round kept, if anything."""
        land, practice, rule, seed = self.landscape, self.practice, Rule(), next(self._seeds)
        split = split_budget(self.budget, rule, len(self.tasks))
        follow(self.pool.read(split.reading_per_task, seed), land.measure)
        land.practise(split.practice, practice, seed, observe=lambda standing: None)
        if not assess(claim := practice.claim(), self.pool, rule, split.gate).ready:
            return None
        plan = gate(practice.line, self.pool, rule, seed, expected=claim, budget=split.gate)
        if (verdict := follow(plan, land.measure)).kept:
            gain = practice.line.gain - practice.incumbent.gain
            practice.kept()
            self.pool = Readings(practice.incumbent, self.tasks)
            return gain
        if verdict.stage != "budget":
            practice.refused(verdict.gain, verdict.stage == "guards")
        return None
