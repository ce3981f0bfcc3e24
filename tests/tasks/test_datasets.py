import csv
import hashlib
import io
import json
import random

import pytest

from rsi.errors import UsageError
from rsi.settings.tasks import TaskSettings
from rsi.tasks.adapters.table import MOST_LINES, MOST_MB
from rsi.tasks.files import appraise, read_instances
from rsi.tasks.suite import load_suite
from rsi.tasks.task import PARTS, Problem
from tests.tasks.support import assert_one_line

HEADER = ("id", "question", "answer")
ROWS = [(n, f'Zoë asks: "{n}, doubled";\nwhat is it?', str(2 * n)) for n in range(60)]


def as_csv(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows([header, *rows])
    return text.getvalue()


def as_lines(rows=ROWS, header=HEADER):
    return "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)


@pytest.fixture
def load(tmp_path):
    def load(text, name="data.csv", **settings):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_suite(TaskSettings(data=name, **settings), tmp_path)

    return load


def test_a_long_data_set_has_the_digest_of_its_examples_as_one_json_value(load):
    [task] = load(as_csv([(n, f"Zoë asks {n}", "so") for n in range(2500)])).tasks.values()
    whole = json.dumps([["question"], [example[:2] for example in task.examples.all]])
    assert task.examples.digest() == hashlib.sha256(whole.encode()).hexdigest()


def parts_of(suite):
    [task] = suite.tasks.values()
    return {
        task.draw(seed).instance["question"]: part for part in PARTS for seed in task.seeds[part]
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "\ufeff" + as_csv().replace("\n", "\r\n")),
        ("a.csv", "sep=;\n" + as_csv(delimiter=";")),
        ("a.tsv", as_csv(delimiter="\t")),
        ("a.csv", as_csv(header=("ID", " Question ", "ANSWER"), quoting=csv.QUOTE_ALL)),
        ("a.csv", "Exported today, by hand\n\n" + as_csv([(), ("", "", ""), *ROWS, ()])),
        ("a.csv", as_csv(ROWS[30:]) + as_csv(ROWS[:30])),
        ("a.csv", as_csv([(*row[::-1], "") for row in ROWS], HEADER[::-1])),
        ("a.jsonl", "\ufeff" + as_lines(header=("id", "Question", "Answer")) + "\r\n\r\n"),
        ("a.json", json.dumps([json.loads(line) for line in as_lines().splitlines()], indent=1)),
    ],
    ids=range(9),
)
def test_a_file_gives_the_same_task_however_it_is_saved(name, text, load):
    assert load(text, name).fingerprint == load(as_csv()).fingerprint


@pytest.mark.parametrize(
    ("text", "settings", "hints"),
    [
        (as_csv().encode("utf-16"), {}, ["UTF-8"]),
        (as_csv() + "61,one, two,3\n", {}, ["line 122", "quotes"]),
        (as_csv() + '61,"open,3\n', {}, ["line 122", "quote"]),
        (as_csv() + "61,why,\n", {}, ["line 122", "'answer'"]),
        (as_csv(header=("id", "answer", "Answer")), {}, ["twice"]),
        (as_csv(header=("a", "b", "c")), {}, ["--expected"]),
        ("body,kind\nWhy?,question\nSo.,answer\n", {}, ["--expected", "'body', 'kind'"]),
        (as_csv(header=("body", "reasoning", "answer")), {}, ["--input", "reasoning"]),
        (as_csv(), {"expected": "lable"}, ["'lable'", "question"]),
        (as_csv(), {"inputs": ["answer"]}, ["take it out"]),
        (as_csv(ROWS[:6]), {}, ["add rows"]),
        (as_csv() + "61,why,n/a\n", {"grading": "numeric"}, ["line 122", "n/a"]),
        (as_csv(delimiter=";") + "61;why;1,234\n", {"grading": "numeric"}, ["decimal comma"]),
        (as_csv() + "61,why,(a\n", {"grading": "regex"}, ["line 122", "regular expression"]),
        (as_lines() + '{"question": 1, "answer": NaN}', {"name": "data.jsonl"}, ["record 61"]),
        (as_lines() + "[1]", {"name": "data.jsonl"}, ["record 61", "object"]),
        ("question,answer" + "\n" * (MOST_LINES + 1), {}, ["2,000,000 lines"]),
    ],
    ids=range(17),
)
def test_a_wrong_file_gives_one_line_with_the_cause(text, settings, hints, load):
    with pytest.raises(UsageError) as error:
        load(text, **settings)
    assert_one_line(error, "data.", *hints)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "data.csv").open("wb") as file:
        file.truncate((MOST_MB + 1) << 20)
    with pytest.raises(UsageError, match=f"over {MOST_MB} MB"):
        load_suite(TaskSettings(data="data.csv"), tmp_path)


@pytest.mark.parametrize("seed", range(5))
def test_no_example_moves_when_rows_are_added_removed_or_shuffled(seed, load):
    rng = random.Random(seed)
    rows = [(n, f"question {rng.random()}", "yes") for n in range(600)]
    before = parts_of(load(as_csv(rng.sample(rows, 200))))
    after = parts_of(load(as_csv(rng.sample(rows, 600))))
    assert before.items() <= after.items()
    shares = [list(after.values()).count(part) / 600 for part in PARTS]
    assert shares == pytest.approx([0.4, 0.4, 0.2], abs=0.07)


def test_duplicates_are_one_example_whatever_their_id_case_or_spacing(load):
    again = [(n + 100, f" {question.upper()}  ", answer) for n, question, answer in ROWS]
    plain, doubled = load(as_csv()), load(as_csv(again + ROWS))
    assert {q.lower(): part for q, part in parts_of(doubled).items()} == {
        q.lower(): part for q, part in parts_of(plain).items()
    }
    assert not doubled.doubts


def test_duplicates_that_disagree_take_the_commonest_answer_and_raise_a_doubt(load):
    suite = load(as_csv([(0, ROWS[7][1], "oops"), *ROWS, ROWS[7]]))
    assert suite.fingerprint == load(as_csv()).fingerprint
    assert "lines 2 and 18" in suite.doubts[0]


def test_the_statement_shows_practice_examples_only(load):
    suite = load(as_csv([(n, f"<{n}>", "yes") for n in range(60)]), statement="Be kind.")
    statement = suite.tasks["examples"].statement
    assert statement.startswith("Be kind.")
    assert {part for q, part in parts_of(suite).items() if q in statement} == {"practice"}


def test_an_edited_answer_or_rule_changes_the_fingerprint(load):
    suites = [
        load(as_csv()),
        load(as_csv([*ROWS[:-1], (*ROWS[-1][:2], "7")])),
        load(as_csv(), grading="numeric"),
        load(as_csv(), grading="numeric", tolerance=0.1),
    ]
    assert len({suite.fingerprint for suite in suites}) == 4


@pytest.mark.parametrize(
    ("settings", "expected", "right", "wrong"),
    [
        ({}, "Bug report", [" bug  REPORT\n"], ["bug report.", "bug", "", None]),
        ({}, "42", [42, 42.0, "42"], ["042", "42.0", [42], 43]),
        ({}, "12345678901234567", [12345678901234567], [12345678901234568]),
        ({}, {"a": 1, "b": [True]}, ['{"b":[true],"a":1}', {"b": [True], "a": 1}], [{"a": 1}]),
        ({"extract": r"is (\w+)"}, "b", ["It is a. No, it is B."], ["b", "is b, or is c"]),
        ({"grading": "numeric"}, "$1,200", ["3 + 4, so 1,200.", 1200.0, "1.2e3"], ["1200 or 5"]),
        ({"grading": "numeric"}, -5, ["x = -5", "\N{MINUS SIGN}5"], ["10-5", "nan", "five", {}]),
        ({"grading": "numeric", "tolerance": 0.01}, 200, ["202", "198.5"], ["203", "1e999"]),
        ({"grading": "regex"}, r"^(?i:yes)\b", [" Yes, it is"], ["eyes", "yesterday"]),
    ],
)
def test_grading(settings, expected, right, wrong, load):
    task = load(as_csv(), **settings).tasks["examples"]
    problem = Problem({"question": "Why?"}, expected)
    assert [task.mark(problem, answer).score for answer in right] == [1] * len(right)
    for mark in (task.mark(problem, answer) for answer in wrong):
        assert (mark.score, mark.invalid) == (0, None)
        assert "Why?" in mark.remark


def test_a_python_grader_gets_the_example_the_answer_and_the_expected_one(tmp_path, load):
    grader = "def grade(example, answer, expected):\n    return len(example['question'] + {})\n"
    (tmp_path / "mark.py").write_text(grader.format("answer + expected"))
    suite = load(as_csv(), grading="mark.py", extract="<(.*)>")
    assert suite.tasks["examples"].mark(Problem({"question": "a"}, "cccc"), "<bb>").score == 7
    assert set(suite.sources) == {tmp_path / "mark.py", tmp_path / "data.csv"}
    (tmp_path / "mark.py").write_text(grader.format("answer"))
    assert load(as_csv(), grading="mark.py", extract="<(.*)>").fingerprint != suite.fingerprint


def test_new_rows_are_solved_with_or_without_their_answers(tmp_path, load):
    task = load(as_csv(header=("id", "question", "double"))).tasks["examples"]
    (new := tmp_path / "new.csv").write_text("Question,Double\nOne?,2\nTwo?,4\nThree?,\n")
    rows = read_instances(task, new)
    assert (rows[0].name, rows[0].instance) == ("new:2", {"question": "One?"})
    assert [appraise(task, row, "2").objective for row in rows] == [1, 0, None]
    new.write_text("question\nOne, or two?\n")
    with pytest.raises(UsageError, match="put quotes"):
        read_instances(task, new)
    new.write_text("question,double\n")
    with pytest.raises(UsageError, match="a header and nothing else"):
        read_instances(task, new)
