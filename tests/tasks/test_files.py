import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi import Task
from rsi.errors import UsageError
from rsi.tasks.files import MAX_MB, Appraisal, appraise, read_answers, read_instances
from tests.tasks.support import PACKING, ROUTING, SPELLINGS, assert_one_line, junk

COORDINATES = "EDGE_WEIGHT_TYPE : EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 0 3\n3 4 3\n4 2.5 0\n"
VRP = (
    "NAME : GEOFF\nCOMMENT : by GEOFF\nTYPE : CVRP\nDIMENSION : 4\nCAPACITY : 50\n"
    + COORDINATES
    + "DEMAND_SECTION\n1 0\n2 20\n3 30\n4 40\nDEPOT_SECTION\n1\n-1\nEOF\n"
)
SOL = "Route #1: 1 2\nRoute #2: 3\nRoute #3:\nRoutes: 2\nCost 1\n"
ORLIB = "2\n a\n 0.3 2 1\n0.1\n0.2\n b\n 10 3 2\n6\n5\n4\n"
OWN = Task("bin-packing", "Say.", lambda s: {"n": s}, lambda i, a: i["n"] * a)


def explicit(layout, numbers):
    weights = f"EDGE_WEIGHT_TYPE : EXPLICIT\nEDGE_WEIGHT_FORMAT : {layout}\nEDGE_WEIGHT_SECTION\n"
    return VRP.replace(COORDINATES, f"{weights}{numbers}\n")


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="in.txt"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return write


@pytest.fixture(scope="module")
def grade(write):
    def grade(task, instance_text, answer_text):
        instances = read_instances(task, write(instance_text))
        answers = read_answers(task, write(answer_text, "out.txt"), instances)
        return {i.name: appraise(task, i, a) for i, a in zip(instances, answers, strict=True)}

    return grade


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_files_read_the_same_however_they_were_saved(spell, grade):
    assert grade(ROUTING, spell(VRP), spell(SOL)) == {"GEOFF": Appraisal(True, 12 + 6)}
    packed = grade(PACKING, spell(ORLIB), spell("[[0, 1]]\n[[0, 2], [1]]\n"))
    assert packed == {"a": Appraisal(True, 1), "b": Appraisal(True, 2)}
    own = grade(OWN, spell('{"n": 2}\n{"n": 3}\n'), spell("5\n-1\n"))
    assert own == {"in:1": Appraisal(True, 10), "in:2": Appraisal(True, -3)}


@pytest.mark.parametrize(
    ("text", "length"),
    [
        (explicit("LOWER_ROW", "1 2\n4 8 16 32"), 1 + 4 + 2 + 16),
        (explicit("FULL_MATRIX", "0 1 9 2\n9 0 4 9\n8 9 0 9\n0.5 9 9 0"), 1 + 4 + 8 + 2.5),
        (VRP.replace("EUC_2D", "FLOOR_2D"), 12 + 4),
        (VRP.replace("EOF\n", ""), 18),
        ('{"capacity": 5.0, "demands": [0,2,3,4], "coordinates": [[0,0],[0,3],[4,3],[2,0]]}', 16),
    ],
)
def test_each_way_of_giving_distances(text, length, grade):
    assert list(grade(ROUTING, text, "[[1, 2], [3]]").values()) == [Appraisal(True, length)]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (VRP.replace("CVRP", "TSP"), "only CVRP"),
        (VRP.replace("CAPACITY", "DISTANCE : 9\nCAPACITY"), "not 'DISTANCE'"),
        (VRP.replace("DEPOT_S", "TIME_WINDOW_SECTION\n1 0 9\nDEPOT_S"), "TIME_WINDOW"),
        (VRP.replace("CAPACITY", "VEHICLES : 2\nCAPACITY"), "remove VEHICLES"),
        (VRP.replace("CAPACITY", "CAPACITY : 9\nCAPACITY"), "CAPACITY appears 2 times"),
        (VRP.replace("CAPACITY : 50\n", ""), "no CAPACITY"),
        (VRP.replace("1\n-1", "2\n-1"), "must be node 1"),
        (VRP.replace("1\n-1", "1\n2\n-1"), "must be node 1"),
        (VRP.replace("2 20\n3 30", "3 30\n2 20"), "1 to 4 in order"),
        (VRP.replace("DIMENSION : 4", "DIMENSION : 5"), "1 to 5 in order"),
        (VRP.replace("DIMENSION : 4", "DIMENSION : 999999999"), "over 2,000 customers"),
        (VRP.replace("4 40", "4 51"), "fits in no van"),
        (VRP.replace("4 40", "4 -1"), "demands.3"),
        (VRP.replace("4 40", "4 1.5"), "demands.3"),
        (VRP.replace("1 0\n", "1 5\n"), "depot first"),
        (VRP.replace("2.5", "nan"), "coordinates.3.0"),
        (VRP.replace("2.5", "2,5"), "2,5"),
        (VRP.replace("EUC_2D", "GEO"), "'GEO' distances"),
        (VRP + VRP, "after EOF"),
        (explicit("UPPER_ROW", "1 2 3 4 5 6"), "'UPPER_ROW' distances"),
        (explicit("LOWER_ROW", "1 2 3"), "every pair's distance"),
        (ORLIB, "CVRPLIB"),
        ('{"capacity": 5, "demands": [0, 1]}', "give coordinates"),
        ('{"capacity": 5, "demands": [0, 1], "windows": []}', "windows is not modelled"),
    ],
)
def test_a_routing_file_that_would_be_misread_is_refused(text, hint, write):
    with pytest.raises(UsageError) as error:
        read_instances(ROUTING, write(text))
    assert_one_line(error, "in.txt: ", hint)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (VRP, "OR-Library"),
        ("3" + ORLIB[1:], "ends before the next instance"),
        ("1" + ORLIB[1:], "line 6"),
        (ORLIB.replace("0.2\n", ""), "line 5 has 'b'"),
        (ORLIB.replace("0.2", "0,2"), "line 5 has '0,2'"),
        (ORLIB.replace("0.2", "0.20000000000000000001"), "15 digits"),
        (ORLIB.replace("0.2", "0.1 0.1"), "goes past 2 sizes"),
        (ORLIB.replace("0.2", "0.4"), "in a, an item of 0.4 fits in no bin"),
        (ORLIB.replace("0.2", "0"), "greater than 0"),
        (ORLIB.replace(" b", " a"), "'a' appears 2 times"),
        (ORLIB.replace("10 3", "10 999999"), "over 100,000 items"),
        ('{"capacity": 5, "items": [1], "num_items": 2}', "num_items"),
        ('{"capacity": 5, "items": [true]}', "items.0"),
        ('{"capacity": 5, "items": [1], "items": [2]}', "'items' twice"),
        ("[]", "not an object"),
    ],
)
def test_a_packing_file_that_would_be_misread_is_refused(text, hint, write):
    with pytest.raises(UsageError) as error:
        read_instances(PACKING, write(text))
    assert_one_line(error, "in.txt: ", hint)


@pytest.mark.parametrize("task", [ROUTING, PACKING, OWN])
@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (" \n", "empty"),
        (gzip.compress(b"x", mtime=0), "UTF-8"),
        ("a\0", "binary"),
        ('{"n": 1}\n{"n"', "line 2"),
        pytest.param("[" * 100_000, "nests too deeply", id="deep"),
    ],
)
def test_a_file_that_is_not_data_is_refused(task, content, hint, write):
    with pytest.raises(UsageError) as error:
        read_instances(task, write(content))
    assert_one_line(error, "in.txt: ", hint)


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate((MAX_MB + 1) << 20)
    for name, hint in (("big", "over 64 MB"), ("gone", "No such file"), (".", "directory")):
        with pytest.raises(UsageError, match=hint):
            read_instances(ROUTING, tmp_path / name)


@pytest.mark.parametrize(("task", "text"), [(ROUTING, VRP), (PACKING, ORLIB)])
def test_a_cut_file_is_refused_unless_nothing_was_lost(task, text, write):
    whole = read_instances(task, write(text))
    for end in range(len(text)):
        try:
            instances = read_instances(task, write(text[:end]))
        except UsageError:
            continue
        assert instances == whole


@pytest.mark.parametrize(
    ("task", "text"),
    [(ROUTING, VRP), (ROUTING, explicit("LOWER_ROW", "1 2 3 4 5 6")), (PACKING, ORLIB)],
)
def test_no_damaged_word_gives_a_traceback(task, text, write):
    lines, refused = [line.split() for line in text.splitlines()], 0
    for words in lines:
        for place, word in enumerate(words):
            for words[place] in ("", "x", "-1", "1e999", "9" * 400, ":", "1 1", "\n", "EOF"):
                try:
                    read_instances(task, write("\n".join(map(" ".join, lines))))
                except UsageError:
                    refused += 1
            words[place] = word
    assert refused > 50


@pytest.mark.parametrize("task", [ROUTING, PACKING])
@given(fields=st.dictionaries(st.sampled_from(["capacity", "items", "demands", "name"]), junk))
def test_junk_fields_are_refused(task, fields, write):
    with pytest.raises(UsageError) as error:
        read_instances(task, write(json.dumps(fields | {"distances": "x"})))
    assert_one_line(error, "in.txt: ")


@pytest.mark.parametrize(
    ("layout", "names"),
    [("%s\n%s", ["in:1", "in:2"]), ("[%s, %s]", ["in:1", "in:2"]), ('{"x": %s, "y": %s}', "xy")],
)
def test_several_json_instances(layout, names, write):
    one = json.dumps({"capacity": 0.3, "items": [0.1, 0.2]}, indent=1)
    instances = read_instances(PACKING, write(layout % (one, one)))
    assert [named.name for named in instances] == list(names)
    assert instances[1].instance == {"capacity": 3, "items": [1, 2]}


def record(name, answer):
    return json.dumps({"instance": name, "valid": True, "objective": 0, "answer": answer}) + "\n"


def test_the_output_of_solve_is_matched_by_name_and_graded_afresh(grade):
    graded = grade(PACKING, ORLIB, record("b", [[0, 1, 2]]) + record("a", [[0], [1]]))
    assert graded["a"] == Appraisal(True, 2)
    assert graded["b"] == Appraisal(False, None, "bin 1 is filled to 1.5 times its capacity")


@pytest.mark.parametrize(
    ("task", "instances", "answers", "hint"),
    [
        (PACKING, ORLIB, record("a", None), "no answer for 'b'"),
        (PACKING, ORLIB, record("z", None), "answers 'z'"),
        (PACKING, ORLIB, record("a", None) * 2, "appears 2 times"),
        (PACKING, ORLIB, "[[0, 1]]", "1 answer(s) for 2 instance(s)"),
        (PACKING, ORLIB, SOL, "not JSON"),
        (ROUTING, VRP, "Cost 18", "no line like"),
        (ROUTING, VRP, "Route #1: 1\n2 3", "'2 3' is not a route"),
        (ROUTING, VRP, "Route #1: 1 2\nRoute #2: 3.0", "is not a route"),
        (OWN, '{"n": 1}', "1 2", "not JSON"),
    ],
)
def test_an_answer_file_that_does_not_fit_is_refused(task, instances, answers, hint, grade):
    with pytest.raises(UsageError) as error:
        grade(task, instances, answers)
    assert_one_line(error, "out.txt: ", hint)


def test_an_array_is_one_instance_only_if_the_generator_makes_arrays(grade):
    assert len(grade(OWN, '[{"n": 1}, {"n": 2}]', "1\n1")) == 2
    lists = Task("t", "Say.", lambda s: [s], lambda instance, answer: len(instance))
    assert grade(lists, "[1, 2, 3]", "null") == {"in": Appraisal(True, 3)}


@pytest.mark.parametrize(
    ("text", "hint"),
    [('"n"', "must be an object"), ('{"n": NaN}', "NaN"), ('{"m": 1}', "KeyError")],
)
def test_an_instance_unlike_the_generators_blames_the_file(text, hint, grade):
    with pytest.raises(UsageError) as error:
        grade(OWN, text, "1")
    assert_one_line(error, "in.txt: ", hint)


def test_a_file_carries_the_reference_apart_from_the_instance(write, grade):
    task = Task("t", "Say.", str, lambda i, answer, reference: answer == reference, reference=abs)
    text = '{"instance": "two", "reference": 2}'
    assert read_instances(task, write(text))[0].instance == "two"
    assert grade(task, text, "2") == {"in": Appraisal(True, 1)}
    with pytest.raises(UsageError, match="reference"):
        grade(task, '"two"', "2")
