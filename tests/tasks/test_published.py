import csv

import pytest

from rsi.tasks.builtin.bin_packing import lower_bound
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
