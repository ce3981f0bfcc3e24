"""`rsi.climb`, as a library's user calls it."""

import statistics
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rsi
from rsi.errors import UsageError
from tests.stats.landscapes import START, Landscape, merge, usual
from tests.stats.worlds import NOISY_WORLDS, PLAIN


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    budget=st.integers(0, 600),
    price=st.sampled_from([0, 0.5, 4, 90]),
    world=st.sampled_from([*NOISY_WORLDS.values(), replace(PLAIN, n_tasks=200)]),
    merging=st.sampled_from([merge, None]),
)
def test_no_budget_is_passed(budget, price, world, merging):
    landscape = Landscape(usual(budget), world, price=price)
    result = landscape.climb(budget, merging)
    assert result.spent == landscape.spent <= budget
    assert result.generations[0] is START


def test_the_reported_gain_is_unbiased_and_its_interval_holds():
    results = [Landscape(usual(seed, helpful=0.4), seed=seed).climb(1000) for seed in range(40)]
    kept = [(result, result.generations[1].gain) for result in results if result.generations[1:]]
    errors = [result.gain - true for result, true in kept]
    assert len(kept) >= 30
    assert all(true > 0 for _, true in kept)
    assert abs(statistics.fmean(errors)) < 2.5 * statistics.stdev(errors) / len(errors) ** 0.5
    assert sum(not r.interval[0] < true < r.interval[1] for r, true in kept) <= 4


def test_the_unit_and_origin_of_scores_do_not_matter():
    plain, scaled = (
        Landscape(usual(3, helpful=0.4), world).climb(600)
        for world in (PLAIN, replace(PLAIN, scale=1024, shift=-4096))
    )
    assert plain.generations[1].changes == scaled.generations[1].changes
    assert scaled.gain == pytest.approx(1024 * plain.gain)


def test_a_proposer_that_always_fails_leaves_the_start():
    result = rsi.climb(0, lambda parent: None, lambda *run: 0.0, ["a"], budget=1000)
    assert (result.generations, result.gain) == ((0,), 0)
    assert "no proposal" in result.reason


@pytest.mark.parametrize("budget", [-1, float("nan"), float("inf"), "3000"])
def test_a_budget_that_is_no_number_of_runs_is_refused(budget):
    with pytest.raises(UsageError, match="budget is"):
        Landscape(usual(0)).climb(budget)


def test_the_library_loads_without_git_http_or_a_database():
    names = "import sys, rsi; rsi.climb, rsi.judge, rsi.Pool; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", names], text=True).split()
    assert {"git", "httpx", "sqlite3"}.isdisjoint(loaded)
