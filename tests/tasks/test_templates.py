import re
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

import pytest

from rsi.tasks.builtin.registry import MAIN, task_named
from rsi.tasks.files import NamedInstance, appraise
from rsi.tasks.templates import TEMPLATES
from tests.tasks.support import ROUTING, solve_function
from tests.tasks.tiny import TINY, tiny_instance

BETTER = {
    "van-dispatch": {
        "start_priority": "distance_from_depot",
        "next_stop_cost": "distance_from_van / distance_from_depot",
    },
    "bin-packing": {
        "bin_priority": "(0.04 < (room_left - item_size) / capacity < 0.2) * -capacity - room_left"
    },
}


def scores(name, tree, seeds=20):
    task, solve = task_named(name), solve_function(tree)
    problems = [task.draw(seed) for seed in range(seeds)]
    marks = [task.mark(problem, solve(problem.instance)) for problem in problems]
    assert not any(mark.invalid for mark in marks)
    return [mark.score for mark in marks]


def regions(name):
    lines = TEMPLATES[name].solver()["solve.py"].data.decode().splitlines()
    return {
        found[1]: number
        for number, line in enumerate(lines)
        if (found := re.search(r"rsi:begin (\w+)", line))
    }


def test_each_main_task_is_a_template():
    assert tuple(TEMPLATES) == (*MAIN, "planning")


@pytest.mark.parametrize("name", [name for name in MAIN if name not in BETTER])
def test_v0_mostly_scores_and_leaves_room(name):
    start = scores(name, TEMPLATES[name].solver(), seeds=8)
    assert median(start) > 0
    assert mean(start) < mean(scores(name, TEMPLATES[name].yardstick[1], seeds=8)) < 1.05


@pytest.mark.parametrize("name", [name for name in TEMPLATES if name in TINY])
def test_a_formula_may_divide_by_any_argument_even_on_a_degenerate_instance(name):
    divides = dict.fromkeys(regions(name), "sum(1 / value for value in locals().values())")
    solve = solve_function(TEMPLATES[name].with_formulas(divides))
    for instance in (tiny_instance(name, seed) for seed in range(20)):
        named = NamedInstance(name, instance, Path())
        assert appraise(task_named(name), named, solve(instance)).valid


@pytest.mark.parametrize("name", BETTER)
def test_v0_scores_and_formulas_can_beat_the_yardstick(name):
    template = TEMPLATES[name]
    start = scores(name, template.solver())
    yardstick = scores(name, template.yardstick[1])
    better = scores(name, template.with_formulas(BETTER[name]))
    assert min(start) > 0
    assert mean(start) < mean(yardstick) < mean(better) < 1


@pytest.mark.parametrize("name", MAIN)
@pytest.mark.parametrize("formula", ["math.nan", "-math.inf", "True", "hash(str(locals())) % 3"])
def test_any_number_from_a_formula_gives_a_valid_answer(name, formula):
    tree = TEMPLATES[name].with_formulas(dict.fromkeys(regions(name), formula))
    assert min(scores(name, tree, seeds=1)) >= 0


def test_formulas_are_far_enough_apart_to_merge():
    lines = regions("van-dispatch").values()
    assert len(lines) == 3
    assert all(later - earlier > 8 for earlier, later in pairwise(lines))


def test_a_routing_formula_may_divide_by_any_argument():
    divides = dict.fromkeys(regions("van-dispatch"), "1 / min(locals().values()) < 0")
    solve = solve_function(TEMPLATES["van-dispatch"].with_formulas(divides))
    zeros = {"capacity": 1, "demands": [0, 1, 0], "distances": [[0] * 3] * 3}
    assert solve(zeros) == [[1, 2]]


def test_the_routing_yardstick_is_nearest_neighbour():
    instance = ROUTING.draw(1).instance
    demands, waiting = instance["demands"], set(range(1, len(instance["demands"])))
    for route in solve_function(TEMPLATES["van-dispatch"].yardstick[1])(instance):
        room = instance["capacity"]
        for here, there in pairwise([0, *route]):
            distance = instance["distances"][here]
            assert distance[there] == min(distance[c] for c in waiting if demands[c] <= room)
            waiting.remove(there)
            room -= demands[there]
        assert all(demands[customer] > room for customer in waiting)


def test_packing_an_item_does_not_depend_on_later_ones():
    solve = solve_function(TEMPLATES["bin-packing"].with_formulas(BETTER["bin-packing"]))
    instance = task_named("bin-packing").draw(0).instance
    early = [[item for item in items if item < 100] for items in solve(instance)]
    assert list(filter(None, early)) == solve(instance | {"items": instance["items"][:100]})
