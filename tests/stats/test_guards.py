import pytest

import rsi
from tests.stats.worlds import PLAIN, World, filled, kept, verdicts

OLDER = ["t20", "t21", "t22"]
both_rules = pytest.mark.parametrize("rule", ["sequential", "two-look"])


@both_rules
def test_the_guards_cost_at_most_three_points_of_power(rule):
    options = {"rule": rule, "older": OLDER}
    some = verdicts(PLAIN, 0.10, 200, options=options, by_task=dict.fromkeys(OLDER, -0.10))
    assert kept(some) > 0.85
    assert sum(verdict.stage == "guards" for verdict in some) <= 0.03 * 200


@both_rules
def test_a_collapse_on_one_task_is_refused_without_naming_it(rule):
    some = verdicts(PLAIN, 0.3, 30, options={"rule": rule}, by_task={"t3": -1.0})
    assert kept(some) <= 0.1
    vetoes = [verdict.reason for verdict in some if verdict.stage == "guards"]
    assert len(vetoes) >= 20
    assert all("collapsed" in reason and "t3" not in reason for reason in vetoes)


def test_a_small_sure_loss_on_one_task_is_no_collapse():
    assert kept(verdicts(World(run_sd=0), 0.1, 1, by_task={"t3": -0.11})) == 1


def test_a_task_in_doubt_waits_when_no_runs_are_left_for_it():
    some = verdicts(PLAIN, 0.6, 10, options={"budget": 12}, by_task={"t3": -2.0})
    assert kept(some) == 0
    some = verdicts(PLAIN, 0.6, 10, options={"budget": 12}, by_task={"t3": -1.4})
    assert "budget" in {verdict.stage for verdict in some}


@both_rules
def test_a_real_loss_on_the_older_set_is_refused(rule):
    options = {"rule": rule, "older": OLDER}
    some = verdicts(PLAIN, 0.3, 30, options=options, by_task=dict.fromkeys(OLDER, -0.55))
    assert kept(some) <= 0.1
    assert sum("the older set lost" in verdict.reason for verdict in some) >= 27


@pytest.mark.parametrize("n_older", range(1, 14))
def test_the_older_set_is_checked_or_the_candidate_waits(n_older):
    older = [f"t{20 + i}" for i in range(n_older)]
    for budget in (60, 68, 80):
        options = {"older": older, "budget": budget}
        loss = dict.fromkeys(older, -1.0)
        [verdict] = verdicts(World(run_sd=0), 0.1, 1, pool=24, options=options, by_task=loss)
        assert verdict.stage in ("guards", "budget")
        assert verdict.runs <= budget


@pytest.mark.parametrize(("ceiling", "wanted"), [(1.5, False), (3.0, True)])
def test_a_smarter_candidate_must_stay_under_the_ceiling(ceiling, wanted):
    pool = filled(PLAIN, 0, cost=1.0)[1]
    verdict = rsi.judge(PLAIN.solver(0, 0.4, cost=2.0), pool, max_usd_per_task=ceiling)
    assert verdict.kept == wanted
    assert ("over the ceiling" in verdict.reason) != wanted
