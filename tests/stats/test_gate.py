import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.special import ndtr

import rsi
from rsi.stats.boundary import Triangle
from rsi.stats.gate import gate
from rsi.stats.plan import Outcome, follow
from rsi.stats.pool import Readings
from rsi.stats.rule import EFFECT, Rule
from rsi.stats.verdict import Terms
from tests.stats.worlds import (
    DETERMINISTIC,
    NOISY_WORLDS,
    PLAIN,
    World,
    filled,
    kept,
    one_pool,
    runs,
    slack,
    verdicts,
)


def keep_rate(triangle, effect):
    """Integrated over normal paths, with a look after every run."""
    sums, mass, passed = np.zeros(1), np.ones(1), 0.0
    for n in range(1, 10_000):
        low, high = (z * n**0.5 for z in triangle.bars(n, 1))
        passed += mass @ ndtr(sums + effect - high)
        if low >= high:
            break
        edges = np.linspace(low, high, 81)
        mass = np.diff(ndtr(edges[:, None] - sums - effect), axis=0) @ mass
        sums = (edges[1:] + edges[:-1]) / 2
    return passed


def measure(jobs):
    return [Outcome(job.solver(job.task, job.seed)) for job in jobs]


@pytest.mark.parametrize("false_keep", [0.01, 0.05, 0.10, 0.25])
def test_the_boundaries_have_the_stated_error_rates(false_keep):
    triangle = Triangle.aimed_at(EFFECT, false_keep)
    assert 0.8 * false_keep < keep_rate(triangle, 0) <= false_keep
    assert keep_rate(triangle, EFFECT) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("name", NOISY_WORLDS)
def test_an_unchanged_solver_is_kept_at_most_one_time_in_ten(name):
    assert kept(verdicts(NOISY_WORLDS[name], 0, 200, pool=120)) <= 0.10 + slack(0.10, 200)


def test_200_tasks_hold_the_rate_and_the_power():
    world = replace(PLAIN, n_tasks=200)
    assert kept(verdicts(world, 0, 60)) <= 0.10 + slack(0.10, 60)
    assert kept(verdicts(world, 0.10, 10)) == 1


def test_it_has_the_two_look_rules_power_on_far_fewer_runs():
    better = verdicts(PLAIN, 0.10, 200)
    assert kept(better) >= 0.90 - slack(0.90, 200)
    assert runs(better) < 45
    assert runs(verdicts(PLAIN, -0.08, 80)) < 20
    assert runs(verdicts(PLAIN, -0.30, 40)) < 9
    covered = [verdict.interval[0] < 0.10 < verdict.interval[1] for verdict in better]
    assert np.mean(covered) >= 0.90 - slack(0.90, 200)


def test_one_pool_serves_a_long_plateau_and_then_sees_a_gain():
    plateau, pool = one_pool(PLAIN, 0, 300)
    assert kept(plateau) <= 0.10 + slack(0.10, 300)
    assert kept([rsi.judge(PLAIN.solver(seed, 0.10), pool) for seed in range(30)]) >= 0.8


@pytest.mark.parametrize("world", [PLAIN, NOISY_WORLDS["pass/fail"], DETERMINISTIC])
@pytest.mark.parametrize(("scale", "shift"), [(1000, 0), (1e-6, 0), (1, -5000)])
def test_the_unit_and_origin_of_scores_change_no_verdict(world, scale, shift):
    def decisions(world):
        return [(v.kept, v.runs) for v in verdicts(world, 0.04, 8, pool=60, wobble=0.1)]

    assert decisions(replace(world, scale=scale, shift=shift)) == decisions(world)


def test_a_nearly_noise_free_solver_has_a_small_gain_kept_in_a_few_runs():
    some = verdicts(DETERMINISTIC, 0.002, 20, wobble=0.001)
    assert kept(some) == 1
    assert runs(some) <= 26


@pytest.mark.parametrize("n_tasks", [1, 12])
@pytest.mark.parametrize(("gain", "wanted"), [(0, False), (1e-6, True), (-1e-6, False)])
def test_constant_scores_are_compared_exactly(n_tasks, gain, wanted):
    [verdict] = verdicts(World(n_tasks=n_tasks, run_sd=0), gain, 1)
    assert verdict.kept == wanted
    assert verdict.gain == pytest.approx(gain)


def test_noisy_tasks_get_more_runs_and_no_more_weight():
    world, made = NOISY_WORLDS["uneven tasks"], []
    tilt = {task: 0.15 if i < 6 else -0.15 for i, task in enumerate(world.tasks)}
    for seed in range(10):
        solver = world.solver(seed, 0.05)
        rsi.judge(lambda *run, s=solver: made.append(run[0]) or s(*run), filled(world, seed)[1])
    assert made.count("t11") > 1.5 * made.count("t0")
    assert kept(verdicts(world, 0, 150, by_task=tilt)) <= 0.10 + slack(0.10, 150)


def test_a_small_pool_grows_when_it_is_the_limit():
    incumbent, pool = filled(PLAIN, 0, 24)
    verdict = max((rsi.judge(PLAIN.solver(s, 0.05), pool) for s in range(3)), key=lambda v: v.runs)
    assert verdict.runs > 24
    assert pool.summary().runs == incumbent.calls > 24


def test_without_the_second_look_the_first_decides():
    some = verdicts(PLAIN, 0.05, 40, options={"second_look": False})
    assert {verdict.stage for verdict in some} <= {"screen", "first look"}
    assert max(verdict.looks[-1].runs for verdict in some) == 48


def test_a_small_claim_buys_a_longer_and_finer_test():
    def judged(seed, expected):
        pool = Readings(PLAIN.solver(f"incumbent {seed}"), PLAIN.tasks)
        follow(pool.read(15, seed), measure)
        plan = gate(PLAIN.solver(seed, 0.05), pool, Rule(), seed, expected=expected)
        return follow(plan, measure)

    usual, fine = ([judged(s, claim) for s in range(40)] for claim in (None, Terms(0, 0, 0.05)))
    assert kept(fine) > kept(usual) + 0.1
    assert runs(fine) > runs(usual)


@pytest.mark.parametrize("rule", ["sequential", "two-look"])
@pytest.mark.parametrize("budget", [0, 11, 12, 20, 47, 60, 150])
def test_the_budget_is_never_passed(rule, budget):
    options = {"rule": rule, "budget": budget, "older": ["t20"] * (budget > 50)}
    some = verdicts(PLAIN, 0.05, 6, pool=24, options=options, cost=0.7)
    assert max(verdict.runs for verdict in some) <= budget


@pytest.mark.parametrize("rule", ["sequential", "two-look"])
@pytest.mark.parametrize("budget", [5, 14, 24])
@pytest.mark.parametrize("traits", [{"gain": 0.08}, {"gain": 0.0, "cost": 0.7}])
def test_too_small_a_budget_leaves_a_good_candidate_waiting(rule, budget, traits):
    some = verdicts(PLAIN, trials=20, options={"rule": rule, "budget": budget}, **traits)
    waiting = [verdict for verdict in some if verdict.stage == "budget"]
    assert len(waiting) + sum(verdict.kept for verdict in some) >= 17
    assert waiting
    assert all("budget" in verdict.reason and not verdict.kept for verdict in waiting)


def test_a_small_budget_still_refuses_a_broken_candidate():
    assert {v.stage for v in verdicts(PLAIN, -0.5, 10, options={"budget": 14})} == {"screen"}


@pytest.mark.parametrize("rule", ["sequential", "two-look"])
def test_a_verdict_carries_its_trail_in_plain_numbers(rule):
    for verdict in verdicts(PLAIN, 0.05, 15, options={"rule": rule}):
        *earlier, last = verdict.looks
        assert json.loads(json.dumps(asdict(verdict), allow_nan=False))["gain"] == last.gain
        assert [look.runs for look in verdict.looks] == sorted({k.runs for k in verdict.looks})
        for look in earlier:
            assert look.refuse_below <= look.gain < (look.keep_above or np.inf)
        assert last.gain >= last.keep_above if verdict.kept else last.gain <= last.refuse_below
        assert np.mean(list(verdict.by_task.values())) == pytest.approx(verdict.gain)
