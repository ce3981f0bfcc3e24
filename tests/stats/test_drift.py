import pytest

from tests.stats.worlds import after_drift, kept, runs


def test_a_rise_of_every_score_is_not_taken_for_a_gain():
    assert kept([after_drift(seed, 0.15) for seed in range(300)]) <= 0.15


@pytest.mark.parametrize("drift", [-0.3, 0.3])
def test_a_real_gain_is_still_seen_after_a_drift(drift):
    assert kept([after_drift(seed, drift, 0.12) for seed in range(40)]) >= 0.8


def test_readings_that_agree_go_on_counting():
    steady, moved = ([after_drift(seed, drift) for seed in range(50)] for drift in (0, 0.5))
    assert runs(steady) < 0.8 * runs(moved)
