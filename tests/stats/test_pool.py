import pytest

from rsi.errors import UsageError
from rsi.stats.plan import Outcome
from rsi.stats.pool import READINGS_KEPT, Readings, Run
from rsi.stats.rule import Rule, resolution
from tests.stats.worlds import NOISY_WORLDS, filled, slack


def reading(*runs):
    return [Run(task, seed, Outcome(score)) for task, seed, score in runs]


def test_every_task_weighs_the_same_however_many_runs_it_has():
    pool = Readings(None, ["a", "b"], [reading(("a", 1, 0), ("a", 2, 0), ("a", 3, 0), ("b", 1, 1))])
    assert pool.summary().score == 0.5


def test_a_repeat_on_one_instance_is_no_fresh_sample():
    pool = Readings(None, ["a"], [reading(("a", 1, 0), ("a", 1, 5)), reading(("a", 1, 9))])
    assert (pool.summary().runs, pool.summary().score, pool.summary().interval) == (1, 0, None)


def test_the_order_in_which_runs_finished_leaves_no_trace():
    runs = reading(("b", 2, 0.1), ("a", 7, 0.2), ("a", 3, 0.3))
    assert Readings(None, ["a", "b"], [runs]).runs == Readings(None, ["a", "b"], [runs[::-1]]).runs


def test_only_the_latest_readings_are_held():
    pool = Readings(None, ["a"], [reading(("a", seed, 0)) for seed in range(50)])
    pool.add(reading(("a", 50, 0)))
    assert [run.seed for run in pool.runs] == list(range(51 - READINGS_KEPT, 51))


def test_the_interval_holds_the_true_score_nine_times_in_ten():
    world = NOISY_WORLDS["uneven tasks"]
    truth = sum(0.3 + 0.1 * (i % 5) for i in range(12)) / 12
    intervals = [filled(world, seed, 24)[1].summary().interval for seed in range(400)]
    held = sum(low < truth < high for low, high in intervals) / 400
    assert held == pytest.approx(0.90, abs=slack(0.90, 400))


def test_an_empty_pool_has_no_summary_and_no_resolution():
    pool = Readings(None, ["a"])
    assert pool.summary() is None
    with pytest.raises(UsageError, match="take a reading"):
        resolution(pool, Rule())
