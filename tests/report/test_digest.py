import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rsi.report.digest import digest
from rsi.report.markdown import bullet, escaped
from rsi.store.record import Rescore
from rsi.store.record_file import schema
from rsi.text import one_line
from tests.chronicle import START
from tests.report.records import judged, quiet, record_of
from tests.toy import BETTER, WORSE, rsi

SCHEMA = Path(__file__).parents[2] / "docs" / "generations.schema.json"


def flat(text):
    return " ".join(text.split())


def with_total(record, interval, **figures):
    figures |= {"instances": 9, "score": 1, "cost_per_task": 1, "level": 0.95}
    total = Rescore(at=START, against="v0", gain=sum(interval) / 2, interval=interval, **figures)
    return record.model_copy(update={"total": total})


def test_the_digest_has_every_figure_on_one_screen(past):
    record = past.record
    text = past.rsi("digest").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert len(text.splitlines()) <= 40
    assert text.startswith(f"# {record['incumbent']} is better than v0")
    for figure in (
        *(f"{value:+.3f}" for value in (record["total"]["gain"], *record["total"]["interval"])),
        f"${record['usd']:.2f}",
        f"detects {record['resolution']['mde']:+.3f}",
        *("Kept as", "Rolled back", "Decided rounds per keep", "used diagnosis", "Brier score"),
    ):
        assert figure in flat(text)
    assert past.json("digest")["total"] == record["total"]


@pytest.mark.parametrize(
    ("interval", "headline"),
    [
        ((0.01, 0.2), "is better than"),
        ((-0.01, 0.2), "no clear gain"),
        ((-0.3, -0.1), "lower than"),
    ],
)
def test_the_headline_claims_no_more_than_the_interval_shows(interval, headline):
    record = with_total(record_of(judged(True)), interval)
    assert headline in digest(record).splitlines()[0]


def test_a_cheaper_keep_is_not_headlined_as_no_gain():
    record = with_total(record_of(judged(True)), (-0.01, 0.01), cost_ratio=0.5)
    first, kept = record.generations
    generations = first, kept.model_copy(update={"kind": "cheaper"})
    text = digest(record.model_copy(update={"generations": generations}))
    assert text.startswith("# v1 is cheaper than v0")
    assert "at 50% of the cost" in flat(text)


def test_a_total_that_was_not_measured_is_not_made_up_from_the_keeps():
    assert "is not measured; `rsi rescore v0 v2`" in flat(digest(record_of(*[judged(True)] * 2)))


def test_assisted_keeps_are_told_from_unassisted():
    steered = judged(True, interventions=[{"kind": "steer", "detail": "Try restarts"}])
    text = flat(digest(record_of(steered, judged(True))))
    assert "1 of 2 keeps had no help from the operator (v2)" in text


def test_a_stall_comes_first_and_a_calm_record_says_so():
    assert (
        "**Stalled.** 3 rounds without a keep" in digest(record_of(*[quiet()] * 3)).split("##")[0]
    )
    assert "Nothing in the record needs you" in flat(digest(record_of(judged(True))))
    assert "no room for a proposal" in digest(record_of(quiet(proposals={})))
    assert "`rsi run`" in digest(record_of())


def test_the_proposer_gets_verdicts_and_round_figures_only():
    refused = judged(False, gain=0.04321, reason="CANARY fell by 0.777", by_task={"CANARY": -0.777})
    failed = quiet(outcome="failed", reason="task 'CANARY' crashed", cap="CANARY")
    text = flat(digest(record_of(refused, failed, failed), for_proposer=True))
    assert "Rolled back: about +0.04 a task" in text
    assert "Brier" in text
    assert not any(secret in text for secret in ("CANARY", "0.77", "0.8", "0.043"))


MARKUP = [
    *"*_`\\<>[]()!#-+=|~&:. \n\x1b1a",
    *("&amp;", "<b>", "1. ", "1) ", "---", "http://", "](x)", "x" * 70, " " + "y" * 74 + " "),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(MARKUP), max_size=14).map("".join))
@example("[a](http://b) ![c](d) <img src=e> **f** _g_ `h`")
def test_outside_text_stays_text_in_markdown(text):
    tokens = (
        MarkdownIt().enable(["table", "strikethrough"]).parse(bullet(f"A {escaped(text, 999)}"))
    )
    assert len(tokens) == 7  # a list, an item and a paragraph around the text
    parts = tokens[3].children
    assert {part.type for part in parts} <= {"text", "softbreak"}
    assert flat("".join(part.content or " " for part in parts)) == flat(f"A {one_line(text, 999)}")


def test_a_copy_of_the_file_is_enough_however_it_was_saved(past, tmp_path):
    text = past.workspace.record.read_text().replace("\n", "\r\n")
    (tmp_path / "copy.json").write_text(text, encoding="utf-8-sig")
    assert rsi("-C", tmp_path, "digest", "copy.json").stdout == past.rsi("digest").stdout


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "missing"),
        (b'{"format', "damaged"),
        (b'{"format": 2}', "upgrade"),
        (b"\xff", "UTF-8"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, content, complaint):
    if content:
        (tmp_path / "copy.json").write_bytes(content)
    [line] = rsi("-C", tmp_path, "digest", "copy.json", status=1).stderr.splitlines()
    assert complaint in line


def test_the_published_schema_is_current():
    mend = "run `python -m rsi.store.record_file > docs/generations.schema.json`"
    assert json.loads(SCHEMA.read_text()) == json.loads(schema()), mend


def test_the_file_of_a_real_run_fits_the_schema(toy, serve):
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    validator.validate(toy.record)
    toy.use(serve([BETTER, WORSE]))
    toy.play()
    toy.rsi("revert", "v0")
    assert toy.outcomes == ["kept", "reverted"]
    validator.validate(toy.record)
    assert not validator.is_valid(toy.record | {"rounds": [{"outcome": "kept"}]})
    [total] = toy.record["generations"][1]["rescores"]
    [(first, kept)] = toy.rows(
        "SELECT avg(cpu_s) FILTER (WHERE tree = ?1), avg(cpu_s) FILTER (WHERE tree != ?1)"
        " FROM runs WHERE purpose = 'total'",
        toy.record["generations"][0]["tree"],
    )
    assert total["cost_ratio"] == pytest.approx(kept / first)
    assert "practice" in toy.record["generations"][1]["method"]
    assert "Reverted as v2" in toy.rsi("digest").stdout
    assert "Aim higher" in Path(toy.rsi("report").stdout.strip()).read_text()
