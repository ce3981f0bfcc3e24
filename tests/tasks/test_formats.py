import json
from importlib import import_module

import pytest

from rsi.errors import UsageError
from rsi.tasks.builtin.registry import task_named, tasks_of
from rsi.tasks.files import Appraisal, appraise, read_answers, read_instances
from tests.tasks.support import SPELLINGS, assert_one_line
from tests.tasks.tiny import TINY, tiny_instance

HEAD = "NAME : GEOFF\nCOMMENT : EOF\nTYPE : TSP (remark)\nDIMENSION : 4\nEDGE_WEIGHT_TYPE : "
TSP = HEAD + "EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 0 3\n3 4e0 3.\n4 2.4 0\nEOF\n"
TOUR = "TYPE : TOUR\nCOMMENT : length 1\nTOUR_SECTION\n1 2\n3\n4\n-1\nEOF\n"
JSPLIB = "# two jobs\n2 2\n0 3 1 2\n1 4 0 1\n"
SCP = "2 3\n5 6\n7\n2\n1 3\n1 2\n"
COL = "c a triangle\np edge 4 4\ne 1 2\ne 2 1\ne 2 3\ne 1 3\n"


def explicit(layout, numbers):
    return f"{HEAD}EXPLICIT\nEDGE_WEIGHT_FORMAT : {layout}\nEDGE_WEIGHT_SECTION\n{numbers}\nEOF\n"


ATSP = explicit("FULL_MATRIX", "99 1 9 9 9 99\n2 9 9 9 99 4 8 9 9 99").replace("TSP", "ATSP")
SAMPLES = {
    "tour": (TSP, TOUR, 3 + 4 + 3 + 2),
    "changeover": (ATSP, TOUR, 1 + 2 + 4 + 8),
    "job-shop": (JSPLIB, "[[0, 4], [0, 4]]", 6),
    "set-cover": (SCP, "[1, 2]", 13),
    "register-spill": (COL, "[0, 1, 2, 0]", 3),
}


@pytest.fixture
def read(tmp_path):
    def read(task, text):
        (tmp_path / "in").write_bytes(text.encode())
        return read_instances(task_named(task) if isinstance(task, str) else task, tmp_path / "in")

    return read


@pytest.fixture
def grade(read, tmp_path):
    def grade(task, text, answer_text):
        (tmp_path / "out").write_bytes(answer_text.encode())
        [named] = read(task, text)
        return appraise(task, named, *read_answers(task, tmp_path / "out", [named]))

    return grade


@pytest.mark.parametrize("name", SAMPLES)
def test_files_read_the_same_however_they_were_saved(name, grade):
    text, answer, value = SAMPLES[name]
    for spell in SPELLINGS.values():
        assert grade(task_named(name), spell(text), spell(answer)) == Appraisal(True, value)


@pytest.mark.parametrize(
    ("layouts", "numbers"),
    [
        ("FULL_MATRIX", "7 1 2 3 1 7 4 5 2 4 7 6 3 5 6 7"),
        ("UPPER_ROW LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_every_layout_gives_the_same_matrix(layouts, numbers, read):
    matrix = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
    for layout in layouts.split():
        assert read("tour", explicit(layout, numbers))[0].instance["distances"] == matrix


@pytest.mark.parametrize(
    ("metric", "legs"),
    [("CEIL_2D", [3, 4, 4, 3]), ("MAN_2D", [3, 4, 5, 2]), ("MAX_2D", [3, 4, 3, 2])],
)
def test_each_metric_rounds_in_its_own_way(metric, legs, grade):
    assert grade(task_named("tour"), TSP.replace("EUC_2D", metric), TOUR).objective == sum(legs)


@pytest.mark.parametrize(
    ("name", "text", "hint"),
    [
        ("tour", ATSP, "use the changeover task"),
        ("tour", ATSP.replace("ATSP", "TSP"), "differs from distances.0.1"),
        ("tour", TOUR, "TYPE is 'TOUR'"),
        ("tour", TSP.replace("EUC_2D", "EUC_3D"), "use one of EUC_2D"),
        ("tour", TSP.replace("EUC_2D", "EXPLICIT"), "go together"),
        ("tour", TSP.replace("\nEOF", "\nFIXED_EDGES_SECTION\n1 2\n-1\nEOF"), "FIXED_EDGES"),
        ("tour", TSP.replace("2 0 3", "1 0 3"), "1 to 4 in order"),
        ("tour", TSP.replace("2.4", "2,4"), "line 10 has '2,4'"),
        ("tour", TSP.replace(": 4", ": 100001"), "over 100,000"),
        ("tour", TSP + TSP, "after EOF"),
        ("tour", TSP.removesuffix("\nEOF\n"), "cut short"),
        ("changeover", ATSP.replace(": 4", ": 2001"), "over 2,000"),
        ("changeover", ATSP.replace(": 4", ": 3"), "has 16 numbers"),
        ("changeover", ATSP.replace("99 1", "99 1.5"), "costs.0.1"),
        ("changeover", '{"costs": [[9]]}', "0 on the diagonal"),
        ("job-shop", JSPLIB.replace("0 3 1 2", "3 0 2 1"), "line 3 has '3' where a machine"),
        ("job-shop", JSPLIB.replace("2 2", "2 1").replace("1 4", "0 4"), "end of the line"),
        ("job-shop", JSPLIB.replace("2 2", "3 2"), "ends before a machine of job 2"),
        ("job-shop", JSPLIB + JSPLIB, "after 2 jobs"),
        ("set-cover", SCP.replace("1 3", "0 2"), "from 1 to 3"),
        ("set-cover", SCP.replace("2 3", "2 9999999"), "to 1,000,000"),
        ("set-cover", '{"elements": 2, "sets": [[1]], "costs": [1]}', "element 0 is in no set"),
        ("register-spill", COL.removesuffix("e 1 3\n"), "3 edges, not 4"),
        ("register-spill", COL.replace("e 1 3", "e 3 3"), "two different"),
        ("max-cut", COL, "not JSON"),
        ("log-dictionary", '{"lines": ["a\\n"], "max_phrases": 1}', "line break"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_file_that_would_be_misread_is_refused(name, text, hint, read):
    with pytest.raises(UsageError) as error:
        read(name, text)
    assert_one_line(error, "in: ", hint)


@pytest.mark.parametrize(
    ("text", "hint"),
    [(TOUR.replace("\n4", "\n0"), "0 is not a node"), (TOUR.replace("-1", "-1 1 -1"), "one tour")],
)
def test_a_tour_file_that_would_be_misread_is_refused(text, hint, grade):
    with pytest.raises(UsageError, match=hint):
        grade(task_named("tour"), TSP, text)


def attempt(read, name, text):
    try:
        return read(name, text)
    except UsageError:
        return None


@pytest.mark.parametrize("name", SAMPLES)
def test_a_cut_or_damaged_file_is_never_a_traceback(name, read):
    text = SAMPLES[name][0]
    for end in range(len(text)):
        assert attempt(read, name, text[:end]) in (None, read(name, text))
    lines = [line.split() for line in text.splitlines()]
    for words in lines:
        for place, word in enumerate(words):
            for words[place] in ("", "x", "-1", "1e999", "9" * 5000, ":", "1 1", "\n", "EOF"):
                attempt(read, name, "\n".join(map(" ".join, lines)))
            words[place] = word


@pytest.mark.parametrize("task", tasks_of("optimization"), ids=lambda task: task.name)
def test_a_generated_instance_reads_back_as_the_solver_would_receive_it(task, read):
    received = task.draw(0).instance
    [named] = read(task, json.dumps(received["instance"]))
    assert named.instance == received
    assert "must be" in appraise(task, named, None).reason


def damaged(value):
    """The value with one entry of a first row lost, or made wrong."""
    yield from (None, [], -1, 0, 99, 0.5, "1")
    if isinstance(value, list) and value:
        yield value[1:]
        yield from ([first, *value[1:]] for first in damaged(value[0]))


@pytest.mark.parametrize("name", TINY)
def test_json_that_is_read_can_be_graded(name, read):
    task, instance = task_named(name), tiny_instance(name, 1)
    baseline = import_module(task.grade.__module__).baseline
    texts = [json.dumps(instance | {f: bad}) for f in instance for bad in damaged(instance[f])]
    accepted = [found[0] for text in texts if (found := attempt(read, task, text))]
    assert 0 < len(accepted) < len(texts) / 2
    assert all(appraise(task, named, baseline(named.instance)).valid for named in accepted)
