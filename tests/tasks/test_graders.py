import math
from itertools import combinations, permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsi.tasks.builtin import bin_packing, van_dispatch
from rsi.tasks.task import Invalid, Problem
from tests.tasks.support import PACKING, ROUTING, junk

SQUARE = [[0, 0], [0, 3], [4, 3], [4, 0]]
TINY_ROUTING = {
    "capacity": 5,
    "demands": [0, 2, 3, 4],
    "coordinates": SQUARE,
    "distances": van_dispatch.rounded_distances(SQUARE),
}
TINY_PACKING = {"capacity": 10, "items": [6, 5, 4, 5]}
TINY = [(ROUTING, TINY_ROUTING, [1, 2, 3]), (PACKING, TINY_PACKING, [0, 1, 2, 3])]


@st.composite
def routings(draw):
    demands = draw(st.lists(st.integers(1, 6), min_size=1, max_size=4))
    point = st.tuples(st.integers(0, 30), st.integers(0, 30))
    points = [draw(point) for _ in range(len(demands) + 1)]
    return {
        "capacity": draw(st.integers(6, 12)),
        "demands": [0, *demands],
        "coordinates": points,
        "distances": van_dispatch.rounded_distances(points),
    }


def every_split(members):
    for order in permutations(members):
        for count in range(len(order)):
            for cuts in combinations(range(1, len(order)), count):
                yield [list(order[a:b]) for a, b in zip((0, *cuts), (*cuts, None), strict=True)]


def objective_or_none(module, instance, answer):
    try:
        return module.objective(instance, answer)
    except Invalid:
        return None


@settings(max_examples=30)
@given(routings())
def test_routing_agrees_with_brute_force(instance):
    points, demands = instance["coordinates"], instance["demands"]
    scores = {}
    for routes in every_split(range(1, len(demands))):
        tour = [points[place] for route in routes for place in (0, *route)]
        length = sum(round(math.dist(tour[i - 1], tour[i])) for i in range(len(tour)))
        fits = max(sum(demands[c] for c in route) for route in routes) <= instance["capacity"]
        assert objective_or_none(van_dispatch, instance, routes) == (length if fits else None)
        if fits:
            scores[length] = van_dispatch.grade(instance, routes)
    shortest_first = [scores[length] for length in sorted(scores)]
    assert shortest_first == sorted(shortest_first, reverse=True)
    assert (
        shortest_first[0]
        >= 1
        == van_dispatch.grade(instance, van_dispatch.savings_routes(instance))
    )


@settings(max_examples=30)
@given(st.lists(st.integers(1, 10), min_size=1, max_size=4))
def test_packing_agrees_with_brute_force(sizes):
    instance, items = {"capacity": 10, "items": sizes}, range(len(sizes))
    for homes in product(items, repeat=len(sizes)):
        bins = [[i for i in items if homes[i] == home] for home in set(homes)]
        fits = all(sum(s for s, h in zip(sizes, homes, strict=True) if h == b) <= 10 for b in homes)
        assert objective_or_none(bin_packing, instance, bins) == (len(bins) if fits else None)
        if fits:
            assert 0 <= bin_packing.grade(instance, bins) <= 1
            assert len(bins) >= bin_packing.lower_bound(instance)


@pytest.mark.parametrize(("task", "instance", "members"), TINY)
@given(answer=junk | st.lists(st.lists(junk | st.integers(0, 3), max_size=3), max_size=3))
def test_junk_is_invalid_and_never_a_crash(task, instance, members, answer):
    mark = task.mark(Problem(instance), answer)
    if mark.invalid:
        assert mark.score == 0
    else:
        assert sorted(repr(entry) for group in answer for entry in group) == list(map(str, members))


@pytest.mark.parametrize(("task", "instance", "members"), TINY)
@given(data=st.data())
def test_one_slip_makes_a_valid_answer_invalid(task, instance, members, data):
    answer = [[member] for member in members]
    assert not task.mark(Problem(instance), answer).invalid
    group = data.draw(st.sampled_from(answer))
    [member] = group
    slips = [[], [member, member], [float(member)], [str(member)], [[member]], [member == 1]]
    slips += [[member + 1], [member - 1], [member - len(instance.get("demands", members))]]
    group[:] = data.draw(st.sampled_from(slips))
    assert task.mark(Problem(instance), answer).invalid


@pytest.mark.parametrize(("task", "instance", "members"), TINY)
def test_extreme_answers_are_invalid(task, instance, members):
    nested = []
    for _ in range(50_000):
        nested = [nested]
    for answer in (nested, [[10**5000]], [[10**4000]], [[1]] * 10_000, "x" * 100_000):
        assert 0 < len(task.mark(Problem(instance), answer).invalid) < 200


@pytest.mark.parametrize(
    ("task", "instance", "answer", "reason"),
    [
        (ROUTING, TINY_ROUTING, [[1], [2, 3]], "route 2 carries 7, over the capacity 5"),
        (ROUTING, TINY_ROUTING, [[1, 2]], "customer 3 is in no route"),
        (ROUTING, TINY_ROUTING, [[0, 1, 2], [3]], "customers are the integers 1 to 3"),
        (PACKING, TINY_PACKING, [[0, 1], [2, 3]], "bin 1 is filled to 1.1 times"),
        (PACKING, TINY_PACKING, [[0, 2], [1, 3], [2]], "item 2 appears twice"),
    ],
)
def test_the_grader_says_why(task, instance, answer, reason):
    assert reason in task.mark(Problem(instance), answer).invalid


def test_scores_run_from_the_baseline_to_the_reference():
    assert van_dispatch.grade(TINY_ROUTING, [[1], [2], [3]]) == 0
    assert van_dispatch.grade(TINY_ROUTING, [[1, 2], [3]]) == 1
    answers = ([[0], [1], [2], [3]], [[0], [1, 2], [3]], [[0, 2], [1, 3]])
    assert [bin_packing.grade(TINY_PACKING, answer) for answer in answers] == [0, 0, 1]


@pytest.mark.parametrize("task", [ROUTING, PACKING])
def test_a_seed_fixes_the_instance(task):
    assert task.draw(2**31 - 1) == task.draw(2**31 - 1) != task.draw(0)
