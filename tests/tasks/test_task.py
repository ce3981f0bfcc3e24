import json
import math
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pytest

from rsi import Invalid, Task
from rsi.errors import TaskError, UsageError
from rsi.tasks.task import Mark, Problem
from tests.tasks.support import assert_one_line


def make(**fields):
    usual = {"name": "t", "statement": "Say.", "generate": lambda s: [s], "grade": lambda i, a: a}
    return Task(**usual | fields)


def mark(task, answer=1):
    return task.mark(task.draw(0), answer)


def raising(error):
    def function(*_):
        raise error

    return function


def test_by_default_higher_is_better_and_a_failure_scores_zero():
    task = make()
    assert (task.sign, task.failure, set(task.sets)) == (1, 0, {"practice", "hidden"})
    assert mark(task, 0.5) == Mark(0.5)


@pytest.mark.parametrize(
    ("fields", "hint"),
    [
        ({"direction": "min"}, "declare failure_score"),
        ({"direction": "minimise"}, '"max" or "min"'),
        ({"failure_score": math.inf}, "finite"),
        ({"failure_score": "0"}, "finite"),
        ({"sets": []}, "among practice, hidden, older"),
        ({"sets": ["test"]}, "among practice, hidden, older"),
        ({"sets": None}, "among practice, hidden, older"),
        ({"sets": ["older", "hidden"]}, "no other set"),
        ({"name": "a\nb"}, "one line"),
        ({"statement": None}, "statement"),
        ({"generate": {}}, "functions"),
        ({"reference": 3}, "reference"),
    ],
)
def test_a_wrong_declaration_is_refused(fields, hint):
    with pytest.raises(UsageError) as error:
        make(**fields)
    assert_one_line(error, hint)


def test_one_set_may_be_given_by_its_name():
    assert make(sets="older").sets == ("older",)


def test_an_invalid_answer_gets_the_failure_score_and_a_short_reason():
    task = make(direction="min", failure_score=9, grade=raising(Invalid("too\nlong " * 999)))
    result = mark(task)
    assert result.score == 9
    assert result.invalid.startswith("too long")
    assert len(result.invalid) <= 300
    assert mark(make(grade=raising(Invalid()))).invalid


@pytest.mark.parametrize(
    ("fields", "score", "side"),
    [({}, -1, "below"), ({"direction": "min", "failure_score": 5}, 6, "above")],
)
def test_a_failure_never_outranks_a_valid_answer(fields, score, side):
    task = make(**fields)
    with pytest.raises(TaskError) as error:
        mark(task, score)
    assert_one_line(error, "'t'", f"failure_score=...) {side}")
    assert mark(task, task.failure) == Mark(task.failure)


@pytest.mark.parametrize("grade", [True, np.True_, np.float32(1), np.array(1), Decimal(1)])
def test_any_kind_of_number_is_a_grade(grade):
    score = mark(make(grade=lambda i, a: grade)).score
    assert (score, type(score)) == (1, float)


@pytest.mark.parametrize(
    "grade",
    [math.nan, np.inf, None, "1", [1], np.ones((2, 2)), 1j, pytest.param(10**5000, id="huge")],
)
def test_a_grade_that_is_not_a_finite_number_is_the_tasks_fault(grade):
    with pytest.raises(TaskError) as error:
        mark(make(grade=lambda i, a: grade))
    assert_one_line(error, "'t'", "test_task.py, line", "finite number")


@pytest.mark.parametrize("answer", [math.nan, [1, {"x": -math.inf}]])
def test_a_non_finite_answer_never_reaches_the_grader(answer):
    assert "NaN" in mark(make(grade=lambda i, a: 1), answer).invalid


@pytest.mark.parametrize("role", ["generate", "grade", "reference"])
@pytest.mark.parametrize(
    "crash", [lambda *_: sys.exit(0), lambda *_: json.loads("{"), lambda *_: {}["a\nb"]]
)
def test_a_crash_names_the_task_and_the_users_own_line(role, crash):
    with pytest.raises(TaskError) as error:
        mark(make(**{role: crash}))
    assert_one_line(error, "'t'", f"(test_task.py, line {crash.__code__.co_firstlineno})")


def test_ctrl_c_is_not_taken_for_a_crash():
    with pytest.raises(KeyboardInterrupt):
        mark(make(grade=raising(KeyboardInterrupt())))


def test_numpy_values_and_tuples_become_json():
    task = make(generate=lambda s: {"a": (np.int64(1), np.eye(1)), 2: np.False_})
    assert json.dumps(task.draw(0).instance) == '{"a": [1, [[1.0]]], "2": false}'


@pytest.mark.parametrize("instance", [{1}, b"x", [math.nan], np.array([np.inf]), object(), None])
def test_an_instance_that_is_not_json_is_the_tasks_fault(instance):
    with pytest.raises(TaskError) as error:
        make(generate=lambda s: instance).draw(0)
    assert_one_line(error, "'t'", "generator (test_task.py, line")


@pytest.mark.parametrize("seed", [-1, 2**31])
def test_seeds_fit_in_31_bits(seed):
    with pytest.raises(ValueError, match="outside"):
        make().draw(seed)


def test_the_reference_goes_to_the_grader_and_not_into_the_instance():
    task = make(reference=lambda seed: seed * 2, grade=lambda i, a, reference: a == reference)
    problem = task.draw(4)
    assert problem == Problem([4], 8)
    assert [task.mark(problem, answer).score for answer in (8, 4)] == [1, 0]


def test_a_grader_that_changes_its_arguments_affects_no_other_run():
    task = make(reference=lambda s: [2], grade=lambda i, a, r: i.pop() + a.pop() + r.pop())
    problem, answer = task.draw(1), [4]
    assert [task.mark(problem, answer).score for _ in range(2)] == [7, 7]


def test_a_generator_that_seeds_global_randomness_repeats_under_threads():
    def generate(seed):
        random.seed(seed)
        time.sleep(0.002)
        return random.random()

    with ThreadPoolExecutor(4) as threads:
        drawn = [
            problem.instance for problem in threads.map(make(generate=generate).draw, range(8))
        ]
    assert drawn == [random.Random(seed).random() for seed in range(8)]
