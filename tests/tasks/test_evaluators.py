import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from rsi.settings.tasks import TaskSettings
from rsi.tasks.adapters.harness import overlaid
from rsi.tasks.adapters.metric import metric_task
from rsi.tasks.adapters.openevolve import openevolve_task
from rsi.trees.tree import File, Tree
from tests.tasks.support import junk


def printed(output, metric="loss", **keys):
    keys = {"metric": metric, "direction": "min", "failure_score": 5000} | keys
    task = metric_task(TaskSettings(**keys))
    return task.mark(task.draw(0), output)


def returned(metrics, **keys):
    task = openevolve_task(TaskSettings(openevolve="evaluator.py", **keys))
    return task.mark(task.draw(0), {"metrics": metrics})


@pytest.mark.parametrize(
    ("output", "value"),
    [
        ("loss: 9\nloss: 0.5\nsaved in 3 s", 0.5),
        ("epoch 3 Loss=5e-1, val_loss=9, loss_std=9, train/loss 9", 0.5),
        ('{"step": 7, "loss": -0.5}', -0.5),
        ("\x1b[1mloss\x1b[0m \x1b[32m.5\x1b[0m\r\n", 0.5),
        ("loss: tensor(0.5000, grad_fn=<Mean>)", 0.5),
        ("| loss | 1,234.5 |", 1234.5),
        ("3 failed, 12 loss in 0.1s", 12),
        ("\n0.5\n", 0.5),
    ],
)
def test_the_last_value_of_the_metric_is_its_score(output, value):
    assert (printed(output).score, printed(output).invalid) == (value, None)


@pytest.mark.parametrize(
    ("output", "hint"),
    [
        ("loss: 0.1\nloss: nan", "nan"),
        ("loss: -inf", "inf"),
        ("loss: 1e9", "failure_score"),
        ("loss: 0,53", "not a number"),
        ("accuracy 0.3\n7", "accuracy 0.3"),
    ],
)
def test_a_missing_or_diverged_metric_is_the_solvers_failure(output, hint):
    assert printed(output).score == 5000
    assert hint in printed(output).invalid


def test_a_pattern_finds_a_metric_in_any_form():
    assert printed("mean (ms) .. 3\nmean (ms) .. 4.5", extract=r"\.\. (\S+)$").score == 4.5


@given(st.floats(allow_nan=False, min_value=-1e300, max_value=5000), st.text("loss:=1.e-,\n"), junk)
def test_any_value_is_read_back_and_nothing_stops_the_round(value, noise, anything):
    assert printed(f"{noise}\nloss = {value!r}\n").score == value
    assert printed(noise).score <= 5000
    assert returned(anything).score >= 0
    assert returned({"combined_score": anything}).score >= 0


@pytest.mark.parametrize(
    ("metrics", "keys", "score"),
    [
        ({"combined_score": 0.25, "other": 9}, {}, 0.25),
        ({"a": 0.25, "b": 0.75, "passed": True, "note": "fine"}, {}, 0.5),
        ({"a": 0.25, "length": 900}, {"features": ["length"]}, 0.25),
        ({"combined_score": -3, "error": 0.1}, {"failure_score": -10}, -3),
        ({"combined_score": 0}, {"failure_score": -10}, 0),
    ],
)
def test_an_openevolve_score_follows_its_conventions(metrics, keys, score):
    assert (returned(metrics, **keys).score, returned(metrics, **keys).invalid) == (score, None)


@pytest.mark.parametrize(
    ("metrics", "hint"),
    [
        ({"combined_score": 0.0, "error": "no run()"}, "no run()"),
        ({"error": 0.0, "timeout": True}, "timeout"),
        ({"combined_score": "nan"}, "nan"),
        ({"speed": 5, "accuracy": "nan"}, "nan"),
        ({"note": "fine"}, "no number"),
        (0.5, "no metrics"),
    ],
)
def test_an_openevolve_failure_never_outranks_a_negative_score(metrics, hint):
    mark = returned(metrics, failure_score=-10)
    assert mark.score == -10
    assert hint in mark.invalid


def test_no_file_of_a_solver_replaces_the_evaluators():
    theirs, ours = File(b"theirs"), File(b"ours")
    solver = Tree(dict.fromkeys(["a.py", "judge.py", "tests", "data/x", "lib/new.py"], theirs))
    fixed = dict.fromkeys(["judge.py", "tests/test.py", "data", "lib/old.py"], ours)
    assert dict(overlaid(solver, Tree(fixed))) == fixed | {"a.py": theirs, "lib/new.py": theirs}


@pytest.mark.parametrize(
    ("keys", "hint"),
    [
        ({"metric": "a", "data": "b.csv"}, "not both"),
        ({"suite": "tasks.py", "metric": "a"}, "not both"),
        ({"grading": "numeric"}, "goes with data"),
        ({"metric": "a", "direction": "min"}, "failure_score"),
        ({"metric": "a", "extract": "(a)(b)"}, "one group"),
        ({"data": "a.csv", "grading": "fuzzy"}, "exact, numeric, regex"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(keys, hint):
    with pytest.raises(ValidationError, match=hint):
        TaskSettings(**keys)
