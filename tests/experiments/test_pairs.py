import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ttest_1samp

from rsi.stats.claim import joint, verdict_of
from rsi.stats.pairs import Design, Pair, sign_test, summarise
from tests.experiments.worlds import WORLDS, coverage, normal

PAIRS = st.lists(
    st.builds(
        Pair, st.sampled_from("abc"), st.integers(0, 9), st.integers(1, 30), st.integers(0, 30)
    ),
    min_size=1,
    max_size=12,
)


@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_as_stated(world):
    assert coverage(world, 400) >= 0.92  # 95%, less three standard errors of the simulation


def test_the_interval_is_students_over_the_tasks_means():
    summary = summarise(list(normal(random.Random(0), 5, 40)), "gain", "task")
    expected = ttest_1samp(list(summary.by_task.values()), 0).confidence_interval()
    assert summary.interval == pytest.approx(tuple(expected))


@given(PAIRS)
def test_repeating_every_pair_adds_no_evidence(pairs):
    assert summarise(pairs * 3, "reduction", "task") == summarise(pairs, "reduction", "task")


@given(st.integers(0, 40), st.integers(1, 40))
def test_the_sign_test_is_exact(ahead, behind):
    assert sign_test(ahead, behind) == pytest.approx(binomtest(ahead, ahead + behind).pvalue)


def test_a_few_equal_pairs_prove_nothing_and_one_task_has_no_interval_over_tasks():
    halved = [Pair(task, 0, 14, 7) for task in "abc"]
    assert verdict_of(summarise(halved, "reduction", "task").interval, 0.4) == "INCONCLUSIVE"
    assert summarise([Pair("a", n, 14, n) for n in range(9)], "loss", "task").interval is None


def test_the_verdict_goes_by_the_whole_interval():
    intervals = [(0.4, 0.6), (0.39, 0.6), (0.1, 0.4), (0.1, 0.39)]
    verdicts = [verdict_of(interval, 0.4) for interval in intervals]
    assert verdicts == ["SUPPORTED", "INCONCLUSIVE", "INCONCLUSIVE", "REJECTED"]
    assert joint(["SUPPORTED", "SUPPORTED"]) == "SUPPORTED"
    assert joint(["SUPPORTED", "REJECTED"]) == "INCONCLUSIVE"


@pytest.mark.parametrize(("cluster", "task_sd", "bar"), [("task", 0.1, 0.15), ("instance", 0, 0.2)])
def test_the_power_estimate_agrees_with_simulation(cluster, task_sd, bar):
    rng = random.Random(1)
    found = [summarise(list(normal(rng, 6, 6, 1, task_sd)), "gain", cluster) for _ in range(400)]
    supported = sum(verdict_of(each.interval, bar) == "SUPPORTED" for each in found) / 400
    estimate = Design(6, 6, 0.2, task_sd, cluster, size=0.7).chance_to_clear(0.3 - bar)
    assert estimate == pytest.approx(supported, abs=0.07)
