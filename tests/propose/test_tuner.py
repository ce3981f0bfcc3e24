import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.errors import UsageError
from rsi.propose.bounds import out_of_bounds
from rsi.propose.tuner import constants_of, tune
from tests.propose.parts import MARKED, text_of, tree_of

ALL = ("*",)


def drafts(tree):
    tried = []
    while draft := tune(tree, ALL, tried, ()):
        tried.append(draft.summary)
        yield draft


@pytest.mark.parametrize(
    ("line", "name", "after"),
    [
        ("RATE = 0.5  # rsi:tune 0 1", "RATE", "RATE = 0.75  # rsi:tune 0 1"),
        ("k2: int = 10  # rsi:tune 2 18", "k2", "k2: int = 14  # rsi:tune 2 18"),
        ("w = 0  # rsi:tune -1.0 1.0", "w", "w = 0.5  # rsi:tune -1.0 1.0"),
        ("f(2, eps=1e-4),  # rsi:tune 1e-5 1e-1 log", "eps", "f(2, eps=0.001),  #"),
        ("double t = -2.0; // rsi:tune -4 4", "t", "double t = 0.0; //"),
        ("int n = 8; /* rsi:tune */", "n", "int n = 16; /*"),
        ('"depth": 3,  # rsi:tune 1 4', "depth", '"depth": 4,'),
    ],
)
def test_a_marked_number_is_moved_and_nothing_else(line, name, after):
    draft = next(drafts(tree_of({"a.txt": f"x = 1\r\n{line}\r\n"})))
    assert draft.summary.startswith(f"Tune {name} from ")
    assert text_of(draft.tree, "a.txt").startswith(f"x = 1\r\n{after}")


@given(st.integers(-50, 50), st.integers(1, 60), st.integers(-70, 70), st.sampled_from([1, 0.01]))
def test_values_stay_in_range_keep_their_type_and_never_repeat(low, width, value, unit):
    low, high = low * unit, (low + width) * unit
    tree = tree_of(f"X = {value * unit}  # rsi:tune {low} {high}\n")
    values = [eval(text_of(draft.tree).split()[2]) for draft in drafts(tree)]
    assert 0 < len(values) == len(set(values)) <= 10
    assert all(low <= each <= high and type(each) is type(unit) for each in values)


def test_the_search_climbs_to_the_top_of_a_hill_in_two_constants():
    def height(tree):
        x, y = (constant.value for constant in constants_of(tree, ALL))
        return -((x - 0.83) ** 2) - ((y - 12) / 100) ** 2

    tree, tried = tree_of("X = 0.1  # rsi:tune 0 1\nY = 90  # rsi:tune 0 100\n"), []
    while draft := tune(tree, ALL, tried, ()):
        tried.append(draft.summary)
        tree = max(tree, draft.tree, key=height)
    assert height(tree) > -0.001
    assert len(tried) < 60


def test_a_constant_on_trial_goes_last_and_one_out_of_reach_is_left_alone():
    tree = tree_of({"a.py": "X = 1.0  # rsi:tune\n", "b.py": "Y = 1.0  # rsi:tune\n"})
    first = tune(tree, ALL, [], ()).summary
    assert tune(tree, ALL, ["Tune Y from 2.0 to 1.0"] * 3, [first]).summary.startswith("Tune Y")
    assert tune(tree, ["a.py"], [first], [first]).summary.startswith("Tune X")


def test_a_marked_number_may_change_outside_the_regions_and_its_neighbours_may_not():
    tree = tree_of(f"X = 2 * 0.5  # rsi:tune 0 1\n{MARKED}")
    assert out_of_bounds(tree, next(drafts(tree)).tree, ALL) is None
    for old, new in ("2 *", "3 *"), ("0 1", "0 9"):
        assert "outside" in out_of_bounds(tree, tree_of(text_of(tree).replace(old, new)), ALL)


@pytest.mark.parametrize(
    "line",
    ["X = a  # rsi:tune", "X = 0  # rsi:tune", "X = 1  # rsi:tune 2 1", "X = 1  # rsi:tune 0,5 2"],
)
def test_a_faulty_mark_is_named_for_the_user_and_refused_in_a_draft(line):
    with pytest.raises(UsageError, match=r"solve\.py:1: .*rsi:tune"):
        tune(tree_of(line), ALL, [], ())
    assert "rsi:tune" in out_of_bounds(tree_of("X = 1"), tree_of(line), ALL)
