import statistics

import pytest

import rsi
from tests.stats.worlds import (
    DETERMINISTIC,
    PLAIN,
    filled,
    kept,
    loss_after_cheaper_keeps,
    slack,
    verdicts,
)


@pytest.mark.parametrize("rule", ["sequential", "two-look"])
def test_equal_quality_is_mostly_kept_and_a_loss_of_the_margin_rarely(rule):
    equal = verdicts(PLAIN, 0, 80, options={"rule": rule}, cost=0.7)
    assert kept(equal) >= 0.60
    cheaper = [verdict for verdict in equal if verdict.kind == "cheaper"]
    assert statistics.fmean(v.cost_ratio for v in cheaper) == pytest.approx(0.7, abs=0.03)
    assert statistics.fmean(v.margin for v in cheaper) == pytest.approx(0.05, abs=0.003)
    worse = verdicts(PLAIN, -0.05, 120, options={"rule": rule}, cost=0.7)
    assert kept(worse) <= 0.10 + slack(0.10, 120)


def test_a_gain_at_less_cost_is_both():
    assert {verdict.kind for verdict in verdicts(PLAIN, 0.4, 5, cost=0.5)} == {"both"}


@pytest.mark.parametrize("cost", [1.0, 0.97])
def test_a_saving_under_a_tenth_is_none(cost):
    assert {verdict.kind for verdict in verdicts(PLAIN, 0, 40, cost=cost)} <= {None, "smarter"}


@pytest.mark.parametrize(("gain", "kind"), [(0, "cheaper"), (-1e-4, None)])
def test_a_noise_free_solver_loses_nothing(gain, kind):
    assert {verdict.kind for verdict in verdicts(DETERMINISTIC, gain, 3, cost=0.5)} == {kind}


def test_a_stated_margin_allows_a_loss_within_it():
    assert kept(verdicts(DETERMINISTIC, -0.01, 3, options={"margin": 0.02}, cost=0.5)) == 1
    assert kept(verdicts(DETERMINISTIC, -0.03, 3, options={"margin": 0.02}, cost=0.5)) == 0


def test_a_machine_that_was_busy_while_the_pool_filled_fakes_no_saving():
    for seed in range(10):
        incumbent, pool = filled(DETERMINISTIC, seed, cost=3.0)
        incumbent.cost = 1.0
        verdict = rsi.judge(DETERMINISTIC.solver(seed, cost=1.0), pool)
        assert not verdict.kept
        assert verdict.cost_ratio > 0.8


def test_the_best_generation_is_the_yardstick():
    pool = filled(DETERMINISTIC, 0, gain=-0.015, cost=0.7)[1]
    candidate, best = DETERMINISTIC.solver(0, -0.03, cost=0.4), DETERMINISTIC.solver(1, cost=1.0)
    assert rsi.judge(candidate, pool, margin=0.02).kept
    verdict = rsi.judge(candidate, pool, margin=0.02, best=best)
    assert (verdict.kept, verdict.stage) == (False, "against best")
    assert verdict.looks[-1].gain == pytest.approx(-0.03)


def test_twenty_small_losses_do_not_add_up():
    assert statistics.fmean(loss_after_cheaper_keeps(seed) for seed in range(10)) <= 0.06
