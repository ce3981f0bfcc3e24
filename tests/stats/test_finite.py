"""Tasks with only so many instances, as a data set is."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from rsi.stats.gate import gate
from rsi.stats.plan import Outcome, follow
from rsi.stats.pool import Readings
from rsi.stats.rule import Rule
from rsi.stats.total import side_by_side


class Examples:
    """A solver is a name and its true accuracy. It gives one example the same answer each time."""

    def __init__(self, world):
        self.world, self.jobs = world, []

    def __call__(self, jobs):
        self.jobs += jobs
        return [Outcome(self._score(*job.solver, job.task, job.seed), 1.0) for job in jobs]

    def _score(self, name, accuracy, *instance):
        own, shared = (random.Random(f"{self.world} {instance} {key}") for key in (name, ""))
        return float((own if own.random() < 0.4 else shared).random() < accuracy)


def judged(world, sizes, accuracy, rule=None, readings=1, tasks=None, **options):
    examples, pool = Examples(world), Readings(("old", 0.5), tasks or list(sizes), sizes=sizes)
    for number in range(readings):
        follow(pool.read(24, 100 * world + number), examples)
    plan = gate(("new", accuracy), pool, rule or Rule(), world, budget=2000, **options)
    verdict = follow(plan, examples)
    return verdict, pool, [(job.task, job.seed) for job in examples.jobs if job.solver[0] == "new"]


@pytest.mark.parametrize("seed", range(40))
def test_a_gate_ends_having_met_no_instance_twice(seed):
    rng = random.Random(seed)
    sizes = {task: rng.choice([2, 4, 9, 30, 70]) for task in "abcdefg"[: rng.choice([1, 1, 3, 7])]}
    tasks = [*sizes, "endless"] if rng.random() < 0.3 else None
    claim = SimpleNamespace(gain=0.02, saving=rng.choice([None, 0.5]), paired_sd=0.4)
    rule, accuracy = Rule(rng.choice(["sequential", "two-look"])), rng.choice([0.5, 0.6, 0.9])
    verdict, pool, met = judged(
        seed, sizes, accuracy, rule, rng.choice([1, 5]), tasks, expected=claim
    )
    assert verdict.stage != "budget"
    assert len(set(met)) == len(met)
    assert all(seed < sizes.get(task, 2**31) for task, seed in met)
    assert max(Counter(run[:2] for run in pool.runs).values()) == 1


def test_a_large_budget_does_not_turn_the_luck_of_a_few_examples_into_keeps():
    claim = SimpleNamespace(gain=0.02, saving=None, paired_sd=0.4)
    verdicts = [judged(world, {"a": 30}, 0.5, expected=claim)[0] for world in range(200)]
    assert sum(verdict.kept for verdict in verdicts) <= 0.14 * 200


def test_a_full_pool_renews_its_oldest_runs():
    pool = Readings("solver", ["a"], sizes={"a": 30})
    for day in range(5):
        follow(pool.read(10, day), lambda jobs, day=day: [Outcome(day)] * len(jobs))
    assert Counter(run.outcome.score for run in pool.runs) == {2: 10, 3: 10, 4: 10}


def test_a_total_is_no_surer_for_more_runs_than_there_are_examples():
    solvers = [("old", 0.5), ("new", 0.7)]
    few, many = (
        follow(side_by_side(solvers, ["a"], runs, 1, {"a": 20}), Examples(0))[1]
        for runs in (20, 500)
    )
    assert (many.instances, many.interval) == (20, few.interval)
