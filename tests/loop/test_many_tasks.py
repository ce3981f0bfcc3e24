"""More tasks than a round can cover."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from rsi.loop.instances import Instances
from rsi.loop.sampling import runs_to_cover
from rsi.loop.setup import Setup
from rsi.stats.confirm import confirm
from rsi.stats.gate import gate
from rsi.stats.line import Fold, Line
from rsi.stats.plan import Outcome, follow
from rsi.stats.pool import Readings
from rsi.stats.rig import Rig, Standing
from rsi.stats.rule import MANY_TASKS, Rule
from tests.toy import BETTER, TASKS, Toy

MANY = """
from functools import partial

def tagged(task, seed):
    return generate(seed) | {"task": task, "seed": seed}

def signed(sign, instance, answer):
    return sign * (grade(instance, answer) + instance["task"] % 7)

TASKS = [
    Task(f"t{n}", "Aim high.", partial(tagged, n), partial(signed, -1 if n % 2 else 1),
         "min" if n % 2 else "max", 0, **OPTIONS)
    for n in range(COUNT)
]
"""


def many(folder, count, options="{}"):
    return Toy(folder, tasks=TASKS + MANY.replace("COUNT", str(count)).replace("OPTIONS", options))


def test_a_round_with_a_thousand_tasks_keeps_a_gain_and_measures_it_truly(tmp_path, serve):
    toy = many(tmp_path, 1000)
    toy.configure(budget={"runs_per_round": 250})
    toy.use(serve([BETTER]))

    round = toy.play()

    assert round.outcome == "kept"
    assert toy.record["total"]["gain"] == pytest.approx(0.3, abs=0.03)
    assert max(toy.rows("SELECT count(*) FROM runs WHERE purpose = 'probe' GROUP BY tree")) <= (24,)
    assert "1,000 hidden tasks are too many" in toy.workspace.rules.read_text()
    assert toy.json("power", "--gain", "1")["gains"][0]["kept"] > 0.9


def test_check_names_the_budget_at_which_every_task_is_covered(tmp_path, serve):
    toy = many(tmp_path, 51)
    toy.use(serve(["ready"]))
    sampled = Setup.load(toy.workspace)
    enough = runs_to_cover(sampled.suite, sampled.settings)
    said = " ".join(toy.rsi("check").stdout.split())
    assert f"runs_per_round = {enough}" in said
    assert "it can detect a gain of" in said

    toy.configure(budget={"runs_per_round": enough - 1})
    assert Setup.load(toy.workspace).conditions == sampled.conditions
    toy.configure(budget={"runs_per_round": enough})
    covered = Setup.load(toy.workspace)
    assert covered.suite.gated("hidden") == covered.suite.names("hidden")
    assert covered.conditions != sampled.conditions


@pytest.mark.parametrize("left", [300, 3000])
def test_a_vague_line_is_measured_on_a_sample_of_a_thousand_tasks(left):
    line, jobs = Line(0.0, 0.0), []
    line.fold(0.2, Fold(Standing(0.2, "folded", 0.1, 0.1, 0.0, 6), False), 0.3, False)

    def measure(some):
        jobs.extend(some)
        return [Outcome(job.solver) for job in some]

    rig = Rig(propose=None, measure=measure, runs_left=lambda: left, price=lambda: 0)
    confirm(line, rig, [f"t{n}" for n in range(1000)], seed=0)
    assert len(jobs) == 2 * len({job.task for job in jobs}) == 2 * MANY_TASKS
    assert line.gain > 3 * line.error


def test_finite_tasks_weigh_the_same_and_no_instance_has_two_numbers(tmp_path):
    seeds = "{'practice': [0, 1], 'hidden': range(10, 13 + n % 3), 'sealed': [20, 21]}"
    setup = Setup.load(many(tmp_path, 60, f"{{'seeds': {seeds}}}").workspace)
    [name], draw = setup.suite.gated("hidden"), Instances(setup).draw
    for part, each in (("hidden", range(10, 13)), ("sealed", (20, 21))):
        numbers = range(setup.suite.sizes(part)[name])
        drawn = [draw(name, number, True, part == "sealed").instance for number in numbers]
        met = Counter((instance["task"], instance["seed"]) for instance in drawn)
        assert met == {(task, seed): 1 for task in range(60) for seed in each}


def test_gains_and_losses_that_cancel_over_the_tasks_are_seldom_kept(tmp_path):
    suite = replace(Setup.load(many(tmp_path, 1000).workspace).suite, sampled=("hidden",))
    rng = random.Random(0)
    levels = {name: rng.gauss(0, 1) for name in suite.tasks}
    effects = {name: 0.2 if place % 2 else -0.2 for place, name in enumerate(suite.tasks)}

    def measure(jobs):
        names = [suite.resolve(job.task, job.seed)[0].name for job in jobs]
        return [
            Outcome(levels[name] + job.solver * effects[name] + rng.gauss(0, 0.1))
            for job, name in zip(jobs, names, strict=True)
        ]

    def kept(seed):
        pool = Readings(0, suite.gated("hidden"))
        follow(pool.read(24, seed), measure)
        return follow(gate(1, pool, Rule(), seed, budget=150), measure).kept

    assert sum(map(kept, range(150))) <= 150 * 0.14
