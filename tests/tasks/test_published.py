import csv
import json
from pathlib import Path

import pytest

from rsi.tasks.builtin.bin_packing import lower_bound
from rsi.tasks.builtin.registry import task_named
from rsi.tasks.files import Appraisal, appraise, read_answers, read_instances
from rsi.tasks.templates import TEMPLATES
from tests.tasks.support import PACKING, ROUTING, solve_function


@pytest.fixture(scope="module")
def expected(shared):
    with (shared / "data/expected.csv").open(newline="") as file:
        return {(row["file"], row["quantity"]): row["value"] for row in csv.DictReader(file)}


def solved(task, tree, instances):
    solve = solve_function(tree)
    return sum(appraise(task, named, solve(named.instance)).objective for named in instances)


def test_every_cvrplib_solution_grades_to_its_published_cost(shared, expected):
    solutions = sorted((shared / "data/cvrp").glob("*.sol"))
    assert len(solutions) >= 7
    for path in solutions:
        [named] = instances = read_instances(ROUTING, path.with_suffix(".vrp"))
        [answer] = read_answers(ROUTING, path, instances)
        cost = int(expected[f"cvrp/{path.name}", "cost"])
        assert (named.name, appraise(ROUTING, named, answer)) == (path.stem, Appraisal(True, cost))
        template = TEMPLATES["van-dispatch"]
        for tree in (template.solver(), template.yardstick[1]):
            assert solved(ROUTING, tree, instances) >= cost


@pytest.mark.parametrize(
    "file", ["binpack1.txt", "binpack3.txt", "weibull5k_funsearch.json", "weibull1k_eoh.json"]
)
def test_first_fit_and_best_fit_reproduce_the_published_table(file, shared, expected):
    instances = read_instances(PACKING, shared / "data/binpack" / file)
    bound = sum(lower_bound(named.instance) for named in instances)
    template = TEMPLATES["bin-packing"]
    for name, tree in (("first_fit", template.solver()), ("best_fit", template.yardstick[1])):
        excess = 100 * (solved(PACKING, tree, instances) / bound - 1)
        assert f"{excess:.2f}" == expected[f"binpack/{file}", f"published_excess_pct_{name}"]


def test_falkenauers_decimal_triplets_fill_their_bins_exactly(shared):
    instances = read_instances(PACKING, shared / "data/binpack/binpack5.txt")
    assert len(instances) == 20
    for named in instances:
        assert sum(named.instance["items"]) == 20 * named.instance["capacity"]


def test_every_tsplib_tour_grades_to_its_published_length(shared, expected):
    task, paths = task_named("tour"), sorted((shared / "data/tsp").glob("*.tsp"))
    assert len(paths) >= 7
    for path in paths:
        [named] = instances = read_instances(task, path)
        [answer] = read_answers(task, path.with_suffix(".opt.tour"), instances)
        length = int(expected[f"tsp/{path.name}", "optimal_length"])
        assert appraise(task, named, answer) == Appraisal(True, length)
        assert solved(task, TEMPLATES["tour"].solver(), instances) >= length


@pytest.mark.parametrize(
    ("name", "folder", "quantity"),
    [
        ("changeover", "atsp", "optimal_length"),
        ("job-shop", "jobshop", "optimal_makespan"),
        ("set-cover", "setcover", "optimal_cost"),
    ],
)
def test_an_optimal_answer_grades_to_the_published_optimum(
    name, folder, quantity, shared, expected
):
    """These sets come with no answers, so ours were found with CP-SAT."""
    answers = json.loads(Path(__file__).with_name("optimal_answers.json").read_text())
    task, paths = task_named(name), sorted((shared / "data" / folder).iterdir())
    assert len(paths) >= 2
    for path in paths:
        [named] = instances = read_instances(task, path)
        optimum = int(expected[f"{folder}/{path.name}", quantity])
        assert appraise(task, named, answers[f"{folder}/{path.name}"]) == Appraisal(True, optimum)
        assert solved(task, TEMPLATES[name].solver(), instances) >= optimum


@pytest.mark.parametrize("file", ["mulsol.i.1.col", "fpsol2.i.2.col"])
def test_dsatur_colours_a_dimacs_graph_with_its_chromatic_number(file, shared, expected):
    task = task_named("register-spill")
    instances = read_instances(task, shared / "data/colouring" / file)
    formula = {"variable_priority": "(-registers_free, conflicts_waiting)"}
    colours = solved(task, TEMPLATES[task.name].with_formulas(formula), instances)
    assert colours == int(expected[f"colouring/{file}", "chromatic_number"])
