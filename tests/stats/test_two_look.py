import random
from collections import Counter
from dataclasses import replace

import pytest

import rsi
from rsi.stats.plan import Outcome
from rsi.stats.pool import Readings, Run, Spread
from rsi.stats.rule import Rule, resolution
from rsi.stats.two_look import keep_bar, paired_by_task
from tests.stats.worlds import PLAIN, World, filled, kept, slack, verdicts

TWO_LOOK = {"rule": "two-look"}
STILL = World(run_sd=0)


@pytest.mark.parametrize(("gain", "rate"), [(0, 0.11), (0.05, 0.53), (0.10, 0.92)])
def test_keep_rates_against_a_pool_of_180(gain, rate):
    some = verdicts(PLAIN, gain, 600, options=TWO_LOOK)
    assert kept(some) == pytest.approx(rate, abs=slack(rate, 600) + 0.005)


@pytest.mark.parametrize(("gain", "rate"), [(0.05, 0.27), (0.10, 0.50)])
def test_keep_rates_with_two_runs_against_two(gain, rate):
    rng, trials = random.Random(0), 1500

    def two_runs(mean):
        runs = [Run(task, 0, Outcome(rng.gauss(mean, 0.27))) for task in PLAIN.tasks * 2]
        return Spread.of(PLAIN.tasks, runs)

    seen = [paired_by_task(two_runs(gain), two_runs(0)) for _ in range(trials)]
    passed = sum(each.gain >= keep_bar(each, Rule("two-look")) for each in seen)
    assert passed / trials == pytest.approx(rate, abs=0.03)


def test_a_claim_of_0_045_is_detectable_only_at_the_second_look():
    scores = [0.27] * 7 + [-0.27] * 7 + [0.0]  # an sd of exactly 0.27
    reading = [Run(task, i, Outcome(s)) for task in PLAIN.tasks for i, s in enumerate(scores)]
    pool = Readings(None, PLAIN.tasks, [reading])
    found = resolution(pool, Rule("two-look"))
    assert (found.mde, found.second_mde) == pytest.approx((0.056, 0.040), abs=0.0005)
    assert [found.detects(claim) for claim in (0.06, 0.045, 0.03)] == [
        "first look",
        "second look",
        None,
    ]
    assert resolution(pool, Rule("two-look", second_look=False)).detects(0.045) is None


@pytest.mark.parametrize(
    ("gain", "stage", "wanted", "ours", "theirs"),
    [
        (-0.15, "screen", False, 12, 0),
        (-0.14, "first look", False, 48, 0),
        (0.029, "first look", False, 48, 0),
        (0.03, "second look", False, 120, 24),
        (0.05, "first look", True, 48, 0),
    ],
)
def test_each_bar_and_its_runs(gain, stage, wanted, ours, theirs):
    incumbent, pool = filled(STILL, 0)
    candidate = STILL.solver(0, gain)
    verdict = rsi.judge(candidate, pool, **TWO_LOOK)
    assert (verdict.stage, verdict.kept) == (stage, wanted)
    assert (candidate.calls, incumbent.calls - 180) == (ours, theirs)


def test_the_second_look_can_be_turned_off():
    [verdict] = verdicts(STILL, 0.04, 1, options=TWO_LOOK | {"second_look": False})
    assert (verdict.stage, verdict.runs) == ("first look", 48)


@pytest.mark.parametrize("n_tasks", [1, 3, 6])
def test_fewer_tasks_keep_the_totals(n_tasks):
    world = replace(STILL, n_tasks=n_tasks)
    assert Rule("two-look").reading_per_task(n_tasks) * n_tasks == 24
    for gain, total in [(0.06, 48), (0.04, 120)]:
        candidate = world.solver(0, gain)
        rsi.judge(candidate, filled(world, 0)[1], **TWO_LOOK)
        assert candidate.calls == total


def test_too_few_tasks_are_paired_by_instance():
    world = World(n_tasks=2, run_sd=0, instance_sd=5)
    assert kept(verdicts(world, 0.06, 10, options=TWO_LOOK, wobble=0.01)) == 1


def test_three_zeros_on_one_erratic_task_do_not_veto_a_broad_gain():
    gains = [0.17, 0.16, 0.15, 0.14, 0.12, 0.11, 0.10, 0.09, 0.07, 0.05, -0.022]
    calls = Counter()

    def solver(name, erratic, gains):
        def run(task, seed):
            place, turn = int(task[1:]), calls[name, task]
            calls[name, task] += 1
            if place == 11:
                return erratic[turn % len(erratic)]
            return 0.5 + gains[place] + 0.22 * (-1) ** turn

        return run

    pool = rsi.Pool(solver("incumbent", [0, 1], [0] * 11), PLAIN.tasks)
    pool.fill(16)
    verdict = rsi.judge(solver("candidate", [0, 0, 0, 1, 1, 0, 1, 0], gains), pool, **TWO_LOOK)
    assert (verdict.gain, verdict.t) == pytest.approx((0.074, 2.2), rel=0.05)
    assert sum(gain > 0 for gain in verdict.by_task.values()) == 10
    assert verdict.kept
