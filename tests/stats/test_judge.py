import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rsi
from rsi.errors import TaskError, UsageError
from tests.stats.worlds import PLAIN, filled, verdicts


def test_the_same_seed_gives_the_same_verdict():
    assert verdicts(PLAIN, 0.05, 3) == verdicts(PLAIN, 0.05, 3)


def test_a_verdict_counts_every_run_made():
    incumbent, pool = filled(PLAIN, 0, 24)
    candidate = PLAIN.solver(0, 0.05)
    assert rsi.judge(candidate, pool).runs == candidate.calls + incumbent.calls - 24


def test_an_empty_pool_fills_itself():
    pool = rsi.Pool(PLAIN.solver("incumbent"), PLAIN.tasks)
    assert rsi.judge(PLAIN.solver(0, 0.5), pool).kind == "smarter"
    assert pool.summary().runs >= 24


@pytest.mark.parametrize("result", [math.nan, math.inf, None, "good", (1, -1), (1, 2, 3), 10**400])
def test_a_result_that_is_no_score_names_its_task(result):
    with pytest.raises(TaskError, match="on task 'pack'"):
        rsi.Pool(lambda task, seed: result, ["pack"]).fill(1)


@pytest.mark.parametrize("tasks", [[], "pack", ["pack", "pack"]])
def test_tasks_must_be_a_list_of_distinct_names(tasks):
    with pytest.raises(UsageError):
        rsi.Pool(PLAIN.solver(0), tasks)


@pytest.mark.parametrize(
    "options", [{"rule": "best"}, {"false_keep": 0.5}, {"margin": -1}, {"batch": 0}]
)
def test_a_wrong_option_says_what_would_do(options):
    with pytest.raises(UsageError, match="make it"):
        rsi.judge(PLAIN.solver(0), filled(PLAIN, 0, 24)[1], **options)


results = st.lists(
    st.tuples(st.floats(-1e30, 1e30) | st.sampled_from([0, 1]), st.floats(0, 1e6)),
    min_size=1,
    max_size=5,
)


@settings(max_examples=120)
@given(
    results,
    results,
    st.integers(1, 14),
    st.sampled_from(["sequential", "two-look"]),
    st.integers(0, 250),
)
def test_any_scores_end_in_a_sound_verdict_within_the_budget(ours, theirs, n_tasks, rule, budget):
    pool = rsi.Pool(lambda _, seed: theirs[seed % len(theirs)], [f"t{i}" for i in range(n_tasks)])
    pool.fill(2)
    verdict = rsi.judge(lambda _, seed: ours[seed % len(ours)], pool, rule=rule, budget=budget)
    assert verdict.runs <= budget
    assert verdict.interval[0] <= verdict.gain <= verdict.interval[1]
    assert math.isfinite(verdict.t)
    assert verdict.kept == (verdict.kind is not None)
