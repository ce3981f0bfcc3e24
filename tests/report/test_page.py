import re

import pytest

from rsi.loop.control import Control
from rsi.loop.ending import end_round
from rsi.loop.turn import writing
from rsi.report import figure, lineage
from rsi.report.gate_charts import gate_charts
from rsi.report.overview import overview
from rsi.report.page import render
from rsi.report.power import power_curve
from rsi.report.progress_charts import pooled_score
from rsi.report.trail import trails
from rsi.settings.file import read_settings
from rsi.store.flags import Flags
from rsi.store.ledger import Ledger
from tests.chronicle import give_a_past
from tests.report.records import read_as
from tests.toy import TASKS, WORSE, Toy


def test_a_generations_score_pools_its_readings():
    point = pooled_score(read_as([0.5, 0.7, 0.6, 0.6], error=0.1))
    assert (point.y, *point.interval) == pytest.approx((0.6, 0.6 - 0.08225, 0.6 + 0.08225))


def test_each_trail_ends_beyond_the_boundary_that_decided_it(past):
    with Ledger(past.workspace) as ledger:
        verdicts = [round.verdict for round in ledger.rounds.ended() if round.verdict]
    assert {verdict.kept for verdict in verdicts} == {True, False}
    for verdict in (each for each in verdicts if each.stage != "guards"):
        [trail] = trails(verdict).values()
        down = trail.gains[-1][1]
        assert 0 < down < 100
        if verdict.kept:
            assert down <= trail.keep_above[-1][1]
        else:
            assert down >= trail.refuse_below[-1][1]


def test_no_key_seed_or_hidden_instance_is_in_the_page(toy, monkeypatch):
    monkeypatch.setenv("HOUSE_LOGIN", "named<in>the-settings")
    monkeypatch.setenv("OTHER_TOKEN", "only-in-the-environment")
    toy.configure(proposer={"kind": "openai", "model": "m", "api_key_env": "HOUSE_LOGIN"})
    secrets = "named<in>the-settings only-in-the-environment sk-" + "a1" * 12
    seed = toy.workspace.hidden_seed.read_text()
    give_a_past(toy.workspace, 2, tasks=1, ready=1, say=lambda text: f"{secrets} {seed} {text}")
    with Ledger(toy.workspace, writable=True) as ledger:
        ledger.rounds.begin("propose", 0, "v0", "")
        end_round(ledger, "failed", "its grader crashed with KeyError: HIDDEN-INSTANCE")
    page = render(toy.workspace)
    assert "[secret] [secret] [secret] [secret] LIMIT_0" in page
    assert "<code>rsi show r3</code>" in page
    for secret in ("the-settings", "the-environment", "a1a1", seed, "HIDDEN-INSTANCE", toy.root):
        assert str(secret) not in page


def test_a_long_record_keeps_the_details_of_keeps_and_lists_the_rest(past, monkeypatch):
    monkeypatch.setattr(lineage, "DETAIL_BYTES", 12_000)
    page = render(past.workspace)
    detailed = re.findall(r'class="([\w-]+)">\s*<details', page)
    assert set(detailed) == {"kept"}
    assert page.count('class="rolled-back"') == past.outcomes.count("rolled-back")
    assert "older rounds are abridged" in page


def test_a_chart_with_too_many_points_draws_a_sample_and_says_so(past, monkeypatch):
    monkeypatch.setattr(figure, "_MOST_MARKS", 4)
    assert figure.thinned(range(10)) == range(0, 10, 3)
    with Ledger(past.workspace) as ledger:
        record = ledger.outline()
        assert overview(record).pace == overview(ledger.record()).pace
    [chart] = gate_charts(record, overview(record), None)
    assert "an even sample" in chart.omission
    assert len(re.findall("<use [^>]*--(?:good|bad)", chart.svg)) <= 4 + 2  # two in the legend


def test_it_never_waits_for_a_round_and_says_what_needs_the_operator(toy):
    toy.rsi("pause")
    toy.workspace.settings.write_text("[solver")
    with writing(toy.workspace, Control()):
        assert toy.json("report") == {"report": str(toy.root / "results" / "report.html")}
    page = (toy.root / "results" / "report.html").read_text()
    assert "<code>rsi resume</code>" in page
    assert "rsi.toml has a fault" in page


def test_output_makes_its_folder_and_spares_other_files(toy):
    toy.rsi("report", "--output", "new/page.html")
    assert "No rounds yet" in (toy.root / "new" / "page.html").read_text()
    before = toy.workspace.settings.read_text()
    assert "not an .html file" in toy.rsi("report", "--output", "rsi.toml", status=2).stderr
    assert "is a folder" in toy.rsi("report", "--output", "new", status=2).stderr
    assert toy.workspace.settings.read_text() == before


def test_the_power_curve_has_no_more_instances_than_a_finite_task(tmp_path, serve):
    seeds = {"practice": range(100), "hidden": range(100, 116), "sealed": range(200, 216)}
    toy = Toy(tmp_path, tasks=TASKS.replace("grade=grade", f"grade=grade, seeds={seeds}"))
    toy.use(serve([WORSE]))
    toy.play()
    settings, flags = read_settings(toy.workspace.settings), Flags(toy.workspace)
    with Ledger(toy.workspace) as ledger:
        curve = power_curve(ledger, ledger.record(), settings, flags)
    assert 0 < max(prospect.runs for prospect in curve.prospects.values()) <= 2 * 16
