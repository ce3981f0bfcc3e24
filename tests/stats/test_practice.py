"""Practice, on simulated proposals of known worth."""

import json
import statistics
from dataclasses import replace

import pytest

from rsi.stats.line import Fold
from rsi.stats.plan import follow
from rsi.stats.pool import Readings
from rsi.stats.practice import Practice
from rsi.stats.readiness import assess
from rsi.stats.rig import Standing
from rsi.stats.rule import Rule
from tests.stats.landscapes import START, Change, Landscape, Loop, usual
from tests.stats.worlds import DETERMINISTIC, PLAIN

QUIET = replace(PLAIN, run_sd=0.02, instance_sd=0.27)


def fates(landscape):
    return {id(each.proposal.changes[-1]): each.fate for each in landscape.fates}


def readiness(landscape, practice):
    pool = Readings(START, landscape.world.tasks)
    follow(pool.read(2, 0), landscape.measure)
    return assess(practice.claim(), pool, Rule(), 144)


@pytest.mark.parametrize("options", [{}, {"mix": False}], ids=["mixed", "raced"])
def test_winners_are_folded_and_losers_dropped(options):
    changes = [Change(gain) for gain in (0.1, -0.1, 0.05, -0.3, 0.2, -0.05)]
    landscape = Landscape(changes, QUIET)
    practice = landscape.practise(1000, **options)
    assert [fates(landscape)[id(change)] for change in changes] == ["folded", "dropped"] * 3
    assert practice.line.gain == pytest.approx(0.35)
    assert practice.claim().gain == pytest.approx(0.35, abs=0.05)


def test_mixing_gains_more_than_racing_from_the_same_runs():
    def gain(**options):
        rounds = (Landscape(usual(seed), seed=seed).practise(1000, **options) for seed in range(10))
        return statistics.fmean(practice.line.gain for practice in rounds)

    assert gain() > 1.2 * gain(mix=False) > 0


def test_trials_are_longer_where_proposals_are_dear():
    def usual_runs(price):
        landscape = Landscape(usual(0), price=price)
        landscape.practise(60 * (price + 10), mix=False)
        return statistics.median(each.runs for each in landscape.fates)

    assert usual_runs(50) > 1.5 * usual_runs(1)


def test_a_crash_is_traced_to_its_proposal_and_spoils_no_other():
    changes = [*(Change(0.1) for _ in range(5)), Change(0.1, crashes=0.5)]
    landscape = Landscape(changes, QUIET)
    landscape.practise(1000)
    assert [fates(landscape)[id(change)] for change in changes] == [*["folded"] * 5, "crashed"]


def test_of_two_that_conflict_the_better_is_folded():
    landscape = Landscape([Change(0.05, place=1), Change(0.2, place=1), Change(0.1)], QUIET)
    assert landscape.practise(1000).line.gain == pytest.approx(0.3)


@pytest.mark.parametrize("world", [PLAIN, QUIET, DETERMINISTIC])
def test_one_plain_winner_takes_few_runs_however_many_there_are(world):
    landscape = Landscape([Change(0.5)], world)
    assert readiness(landscape, landscape.practise(100_000)).ready
    assert landscape.spent < 150


def test_spare_runs_measure_a_gain_that_a_short_trial_left_vague():
    def sent(seed):
        changes = [Change(0.15), *[Change(-0.3)] * 8]
        landscape = Landscape(changes, replace(PLAIN, pass_fail=True), seed)
        practice = landscape.practise(1000, mix=False)
        return readiness(landscape, practice).ready if practice.line.gain > 0 else None

    folded = [ready for seed in range(60) if (ready := sent(seed)) is not None]
    assert len(folded) >= 15
    assert statistics.fmean(folded) >= 0.85


def test_a_trial_ends_once_it_could_only_repeat_examples():
    landscape = Landscape([Change(0.001)], replace(PLAIN, n_tasks=1))
    landscape.practise(100_000, sizes={"t0": 20})
    assert landscape.spent < 60


@pytest.mark.parametrize("world", [QUIET, DETERMINISTIC])
def test_a_saving_at_equal_quality_is_sent_to_the_gate(world):
    landscape = Landscape([Change(cost=0.58)], world, priced=True)
    ready = readiness(landscape, landscape.practise(1000))
    assert ready.ready
    assert ready.saving == pytest.approx(0.42, abs=0.12)


def test_a_change_that_changes_nothing_is_named_so():
    landscape = Landscape([Change()], DETERMINISTIC)
    assert landscape.practise(1000).claim() is None
    assert [each.fate for each in landscape.fates] == ["no effect"]


def test_a_refused_line_is_not_sent_again_as_it_is():
    for measured in (0.01, -0.01):
        practice = Landscape([Change(0.1), Change(0.1)], QUIET).practise(1000)
        practice.refused(measured)
        assert practice.claim() is None
    assert (practice.line, len(practice.on_trial)) == (START, 2)


def test_a_line_that_a_guard_vetoes_is_taken_apart_however_much_it_gained():
    practice = Landscape([Change(0.1), Change(0.1)], QUIET).practise(1000)
    practice.refused(0.2, vetoed=True)
    assert (practice.line, len(practice.on_trial)) == (START, 2)


@pytest.mark.parametrize("seed", range(12))
def test_without_noise_no_trial_is_starved_or_stuck_among_its_rivals(seed):
    landscape = Landscape(usual(seed, places=4), replace(PLAIN, run_sd=0), seed)
    practice = landscape.practise(700)
    assert max(each.runs for each in landscape.fates) < 80
    assert practice.claim().gain == pytest.approx(practice.line.gain, abs=0.1)


def test_a_change_that_only_helps_beside_a_harmful_one_is_not_folded():
    class Offsetting(Landscape):
        def outcome(self, solver, *run):
            if len(solver.changes) > 1 and Change(-0.1) in solver.changes:
                solver = replace(solver, gain=solver.gain + 0.5)
            return super().outcome(solver, *run)

    def gain(seed):
        changes = [*[Change(-0.2)] * 60, Change(-0.1), *[Change(-0.2)] * 20]
        return Offsetting(changes, replace(PLAIN, run_sd=0.02), seed).practise(1000).line.gain

    assert min(map(gain, range(10))) == 0


def test_one_freak_run_does_not_cost_the_rounds_gain():
    class Freakish(Landscape):
        def outcome(self, *run):
            outcome = super().outcome(*run)
            return outcome._replace(score=-30) if self.spent % 300 == 0 else outcome

    def gain(kind):
        return sum(kind(usual(seed), seed=seed).practise(1000).line.gain for seed in range(10))

    assert gain(Freakish) > 0.7 * gain(Landscape)


def test_the_line_and_near_misses_survive_being_saved_as_json():
    rounds = (Landscape(usual(seed)).practise(300) for seed in range(20))
    practice, solvers = next(each for each in rounds if each.folded and each.on_trial), {}

    def name(solver):
        return solvers.setdefault(id(solver), (str(len(solvers)), solver))[0]

    saved = json.loads(json.dumps(practice.save(name)))
    restored = Practice.restore(saved, PLAIN.tasks, dict(solvers.values()).get)
    assert (restored.line, restored.claim()) == (practice.line, practice.claim())
    assert [each.proposal for each in restored.on_trial] == [
        each.proposal for each in practice.on_trial
    ]


def test_gains_too_small_to_see_in_one_round_add_up_over_several():
    loop = Loop(Landscape(Change(0.01) for _ in range(10_000)), budget=200)
    kept = [gain for _ in range(12) if (gain := loop.play())]
    assert kept
    assert max(kept) > 0.04


def test_after_a_plateau_one_real_gain_among_the_rest_is_still_kept():
    loop = Loop(Landscape(usual(0, helpful=0)))
    for _ in range(4):
        loop.play()
    assert sum(loop.recovers(0.1, seed) for seed in range(1, 11)) >= 8


def test_a_plateau_gives_at_most_one_false_keep_in_fifty_rounds():
    loop = Loop(Landscape(usual(0, helpful=0)), budget=400)
    assert sum(loop.play() is not None for _ in range(100)) <= 2


def test_a_large_gain_that_practice_failed_to_credit_is_found_when_its_runs_are_gone():
    good, landscape = START.plus(Change(0.4)), Landscape([])
    practice = Practice(START, landscape.world.tasks)
    credited = Standing(good, "folded", gain=0.03, error=0.06, saving=0.0, runs=20)
    practice._line.fold(good, Fold(credited, retried=False), paired_sd=0.38, chaotic=False)
    assert not readiness(landscape, practice).ready
    before = landscape.spent
    landscape.practise(0, practice)
    assert landscape.spent - before == 24
    assert readiness(landscape, practice).ready
