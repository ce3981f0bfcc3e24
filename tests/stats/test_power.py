from dataclasses import replace

import pytest

from rsi.stats.gate import gate
from rsi.stats.judge import as_outcome
from rsi.stats.plan import Outcome, follow
from rsi.stats.pool import Readings, Run
from rsi.stats.power import PastGate, power
from rsi.stats.rule import Rule
from tests.stats.worlds import DETERMINISTIC, PLAIN, World


def measure(jobs):
    return [as_outcome(job.solver(job.task, job.seed), job.task) for job in jobs]


def pool_of(world, seed=0, **traits):
    pool = Readings(world.solver(f"incumbent {seed}", **traits), world.tasks)
    follow(pool.read(13, seed), measure)
    return pool


def past_gate(world, seed, gain, rule, older=(), **traits):
    pool = pool_of(world, seed, **({"cost": 1.0} if "cost" in traits else {}))
    before, stored = Readings(pool.solver, pool.tasks, pool.readings), []

    def record(jobs):
        outcomes = measure(jobs)
        stored.extend(zip(jobs, outcomes, strict=True))
        return outcomes

    candidate = world.solver(seed, gain, **traits)
    verdict = follow(gate(candidate, pool, rule, seed, older=older), record)
    return PastGate(candidate, before, older, None, stored[::-1], verdict, verdict.terms)


def test_the_forecast_gives_the_two_look_rules_known_rates():
    scores = [0.27] * 6 + [-0.27] * 6 + [0.0]  # an sd of exactly 0.27
    reading = [Run(task, i, Outcome(s)) for task in PLAIN.tasks for i, s in enumerate(scores)]
    pool = Readings(None, PLAIN.tasks, [reading])
    rates = [power(pool, Rule("two-look"), gain, trials=600).kept for gain in (0, 0.05, 0.10)]
    assert rates == pytest.approx([0.11, 0.53, 0.92], abs=0.05)


def test_pairing_sharpens_the_forecast():
    pool = pool_of(DETERMINISTIC)
    assert power(pool, Rule(), 0.01, trials=30).kept < 0.4
    assert power(pool, Rule(), 0.01, paired_sd=0.01, trials=30).kept > 0.9


def test_a_small_budget_shows_as_waiting():
    prospect = power(pool_of(PLAIN), Rule(), 0.05, budget=14, trials=30)
    assert prospect.undecided > 0.7
    assert prospect.runs <= 14


def test_constant_scores_give_certain_forecasts():
    pool = pool_of(World(run_sd=0))
    assert [power(pool, Rule(), gain, n_older=2, trials=3).kept for gain in (0, 0.01)] == [0, 1]


@pytest.mark.parametrize("rule", [Rule(), Rule("two-look")])
@pytest.mark.parametrize("world", [PLAIN, DETERMINISTIC, replace(PLAIN, n_tasks=2)])
def test_the_same_rule_replays_to_the_same_verdict(rule, world):
    for seed in range(6):
        past = past_gate(world, seed, 0.03, rule, older=["t20"], wobble=0.1, cost=0.5 + seed % 2)
        replayed = past.replay(rule)
        assert (replayed.kept, replayed.runs) == (past.verdict.kept, past.verdict.runs)
        assert replayed.trials == 0


def test_a_thriftier_rule_is_replayed_from_stored_runs_alone():
    past = past_gate(PLAIN, 0, -0.08, Rule("two-look"))
    replayed = past.replay(Rule())
    assert (replayed.kept, replayed.trials) == (0, 0)
    assert replayed.runs < past.verdict.runs


def test_runs_that_were_never_made_are_simulated():
    past = past_gate(DETERMINISTIC, 0, 0.01, Rule(), wobble=0.005)
    assert past.verdict.kept
    strict = past.replay(Rule(false_keep=1e-6, batch=40), trials=10)
    assert strict.kept == 1
    assert strict.runs > past.verdict.runs or strict.trials == 0
    fixed = past.replay(Rule("two-look"), trials=10)
    assert (fixed.kept, fixed.trials) == (0, 10)
    assert fixed.runs >= 48
