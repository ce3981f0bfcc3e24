import random
import re

import pytest

from rsi.report.calibration import calibration
from rsi.report.stall import _MEND, stall
from rsi.report.trends import decay, pace
from rsi.settings.file import Settings
from tests.report.records import judged, quiet, read_as, record_of

KEEP, MISS = judged(True), judged(False, gain=0.0)


def test_calibration_scores_each_filer_apart_and_only_on_verdicts():
    record = record_of(
        judged(True, gain=0.1, claimed=0.2, chance=0.8),
        judged(False, gain=0.0, claimed=0.1, chance=0.4),
        judged(True, chance=0.9, by="loop", outcome="held"),
        judged(False, chance=1.0, outcome="waiting"),
    )
    own = calibration(record, "proposer")
    assert (own.forecasts, own.kept) == (2, 0.5)
    assert (own.brier, own.claimed, own.measured) == pytest.approx((0.1, 0.15, 0.05))
    assert calibration(record, "loop").brier == pytest.approx(0.01)
    assert calibration(record).forecasts == 3
    assert calibration(record_of(quiet())) is None


def keeps_after(*counts, keep=lambda count: KEEP):
    return [entry for count in counts for entry in [*[MISS] * (count - 1), keep(count)]]


def test_three_quickening_keeps_are_too_early_to_call_compounding():
    found = pace(record_of(*keeps_after(9, 4, 1), MISS))
    assert (found.finding, found.decided_per_keep, found.decided_since) == (
        "too early",
        (9, 4, 1),
        1,
    )


def test_keeps_that_come_sooner_compound_only_if_a_round_gains_more():
    counts = (14, 9, 3, 2, 1, 1, 1, 1, 1)
    assert pace(record_of(*keeps_after(*counts))).finding == "compounding"
    shrinking = keeps_after(*counts, keep=lambda count: judged(True, gain=0.002 * count**2))
    assert pace(record_of(*shrinking)).finding == "steady"


def test_keeps_that_dry_up_are_slowing_even_with_no_rollback():
    assert pace(record_of(*[KEEP] * 6, *[quiet()] * 20)).finding == "slowing"


def test_a_constant_rate_of_keeps_is_rarely_called_a_trend():
    rng = random.Random(0)
    records = [record_of(*rng.choices([KEEP, MISS], [1, 2], k=30)) for _ in range(300)]
    assert sum(pace(record).finding in ("compounding", "slowing") for record in records) <= 12


@pytest.mark.parametrize("count", [3, 8, 40])
def test_noise_is_rarely_called_decay(count):
    rng = random.Random(count)
    found = [decay(read_as([rng.gauss(0.6, 0.05) for _ in range(count)])) for _ in range(300)]
    assert sum(each.finding == "decay" for each in found) <= 7
    assert sum(each.finding == "noise" for each in found) > 100


def test_a_real_fall_is_found_and_dated():
    rng = random.Random(0)
    found = decay(read_as([rng.gauss(0.6 - 0.2 * (n >= 10), 0.05) for n in range(14)]))
    assert (found.finding, found.since) == ("decay", 11)
    assert found.fall == pytest.approx(0.2, abs=0.06)


def test_harder_tasks_and_constant_scores_are_not_decay():
    assert decay(read_as([0.9] * 3 + [0.2] * 3, conditions="aaabbb")).finding == "level"
    assert decay(read_as([0.1] * 7, error=0)).finding == "level"
    assert decay(read_as([0.9, 0.1])).finding == "too early"


STALLS = [
    (quiet(), "no headroom", "model"),
    (quiet(claim={"gain": 0.02, "error": 0.01, "saving": 0}), "too noisy", "runs_per_round"),
    (quiet(claim={"gain": 1e-5, "error": 0.01, "saving": 0}), "no headroom", "model"),
    (judged(False, gain=0.04), "too noisy", "runs_per_round"),
    (judged(False, gain=-0.01), "practice misleads", "[tasks]"),
    (quiet(proposals={"bad-edit": 5, "dropped": 1}), "proposals invalid", "edit_retries"),
    (quiet(proposals={"cut-off": 5}), "proposals invalid", "max_tokens"),
    (quiet(proposals={"duplicate": 5, "dropped": 1}), "proposals repeat", "rsi steer"),
    (quiet(proposals={"dropped": 1}), "budget too small", "minutes_per_round"),
    (quiet(outcome="waiting"), "budget too small", "runs_per_round"),
    (quiet(proposals={}, cap="usd_total = 50 was reached"), "budget too small", "usd_total"),
    (quiet(outcome="failed"), "rounds fail", "rsi check"),
    (judged(True, outcome="held"), "keeps are held", "NO_KEEP"),
]


@pytest.mark.parametrize(("entry", "cause", "fix"), STALLS)
def test_a_stall_names_its_cause_and_the_setting_that_helps(entry, cause, fix):
    found = stall(record_of(KEEP, *[entry] * 4))
    assert (found.rounds, found.cause) == (4, cause)
    assert fix in found.advice


def test_a_keep_ends_a_stall_and_two_quiet_rounds_are_none():
    assert stall(record_of(*[quiet()] * 5, KEEP, quiet(), quiet())) is None


def test_a_wait_of_the_usual_length_is_no_stall():
    usual = [*[quiet()] * 3, KEEP] * 3
    assert stall(record_of(*usual, *[quiet()] * 7)) is None
    assert stall(record_of(*usual, *[quiet()] * 8)).cause == "no headroom"


def test_advice_names_only_settings_that_exist():
    advice = [*_MEND.values(), *(stall(record_of(*[entry] * 3)).advice for entry, *_ in STALLS)]
    named = re.findall(r"`(\w+)`(?=[^[]*under `\[(\w+)\]`)", " ".join(advice))
    assert len(named) > 10
    for key, table in named:
        assert key in Settings.model_fields[table].annotation.model_fields
