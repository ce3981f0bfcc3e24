"""The graders of the optimization suite, each against a second, slower account of its rules."""

import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from importlib import import_module
from itertools import combinations, permutations, product
from math import dist

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsi.tasks.builtin.registry import MAIN, OPTIMIZATION, task_named, tasks_of
from rsi.tasks.task import Invalid, Problem
from tests.tasks.support import junk
from tests.tasks.tiny import TINY, tiny_instance


def subsets(count):
    return [list(c) for size in range(count + 1) for c in combinations(range(count), size)]


def orders(count):
    return list(map(list, permutations(range(count))))


def labellings(labels, count):
    return list(map(list, product(labels, repeat=count)))


def bookings(requests):
    for chosen in subsets(len(requests)):
        hours = [hour for r in chosen for hour in range(*requests[r][:2])]
        yield chosen, len(hours) == len(set(hours)), sum(requests[r][2] for r in chosen)


def changeover(costs):
    for order in orders(len(costs)):
        yield order, True, sum(costs[order[i - 1]][order[i]] for i in range(len(order)))


def due_dates(jobs):
    for order in orders(len(jobs)):
        ticks = [job for job in order for _ in range(jobs[job][0])]
        late = [(now, j) for j in order for now in range(jobs[j][1], len(ticks))]
        yield order, True, sum(jobs[j][2] for now, j in late if j in ticks[now:])


def facility_location(opening_costs, service_costs):
    for sites in subsets(len(opening_costs)):
        servers = labellings(sites, len(service_costs[0]))
        bills = [sum(service_costs[s][c] for c, s in enumerate(way)) for way in servers]
        yield sites, bool(sites), min(bills, default=0) + sum(opening_costs[s] for s in sites)


def floor_plan(flows, distances):
    for rooms in orders(len(flows)):
        both_ways = product(enumerate(rooms), repeat=2)
        yield rooms, True, sum(flows[a][b] * distances[r][s] for (a, r), (b, s) in both_ways) / 2


def flow_shop(durations):
    def end(order, machine):
        if not order or machine < 0:
            return 0
        ready = max(end(order[:-1], machine), end(order, machine - 1))
        return ready + durations[order[-1]][machine]

    for order in orders(len(durations)):
        yield order, True, end(order, len(durations[0]) - 1)


def independent_set(weights, edges):
    for nodes in subsets(len(weights)):
        apart = not any(list(pair) in edges for pair in permutations(nodes, 2))
        yield nodes, apart, sum(weights[node] for node in nodes)


def job_shop(jobs):
    for starts in product(*(labellings(range(7), len(operations)) for operations in jobs)):
        timed = [list(zip(*both, strict=True)) for both in zip(starts, jobs, strict=True)]
        used = [(m, s + tick) for job in timed for s, (m, d) in job for tick in range(d)]
        in_turn = all(s + d <= t for job in timed for (s, (_, d)), (t, _) in combinations(job, 2))
        yield list(starts), in_turn and len(used) == len(set(used)), max(t + 1 for _, t in used)


def knapsack(capacity, items):
    for chosen in subsets(len(items)):
        weight, value = (sum(items[item][part] for item in chosen) for part in (0, 1))
        yield chosen, weight <= capacity, value


def load_balance(machines, durations):
    for homes in labellings(range(machines), len(durations)):
        ticks = [home for job, home in enumerate(homes) for _ in range(durations[job])]
        yield homes, True, max(map(ticks.count, homes))


def log_dictionary(lines, max_phrases):
    parts = {line[a:b] for line in lines for a, b in combinations(range(len(line) + 1), 2)}
    for phrases in (p for size in range(3) for p in permutations(sorted(parts), size)):
        pieces = lines
        for phrase in phrases:
            pieces = [rest for piece in pieces for rest in piece.split(phrase)]
        codes, breaks = len(pieces) - len(lines), len(lines) - 1 + len(phrases)
        size = len("".join([*pieces, *phrases])) + 2 * codes + breaks
        yield list(phrases), len(phrases) <= max_phrases, size


def max_cut(nodes, edges):
    for sides in labellings([0, 1], nodes):
        yield sides, True, sum(weight * (sides[a] ^ sides[b]) for a, b, weight in edges)


def portfolio(budgets, values, needs):
    for chosen in subsets(len(values)):
        over = [r for r, most in enumerate(budgets) if sum(needs[p][r] for p in chosen) > most]
        yield chosen, not over, sum(values[project] for project in chosen)


def register_spill(registers, register_cost, spill_costs, conflicts):
    for homes in labellings(range(-1, registers), len(spill_costs)):
        held = [{v for v, home in enumerate(homes) if home == r} for r in range(registers)]
        clash = any(set(pair) <= group for pair in conflicts for group in held)
        spills = sum(cost for v, cost in enumerate(spill_costs) if homes[v] < 0)
        yield homes, not clash, spills + register_cost * sum(map(bool, held))


def set_cover(elements, sets, costs):
    for chosen in subsets(len(sets)):
        covered = all(any(element in sets[s] for s in chosen) for element in range(elements))
        yield chosen, covered, sum(costs[s] for s in chosen)


def tour(coordinates, distances):
    return changeover(distances or [[round(dist(a, b)) for b in coordinates] for a in coordinates])


MAXIMISED = {"bookings", "independent-set", "knapsack", "max-cut", "portfolio"}
SOLVED_EXACTLY = {"bookings", "knapsack"}


@dataclass
class Case:
    name: str

    def __post_init__(self):
        self.task = task_named(self.name)
        self.module = import_module(self.task.grade.__module__)
        self.sign = -1 if self.name in MAXIMISED else 1

    def every_answer(self, instance):
        """Each answer of the right shape, with whether it is feasible, and its objective."""
        return globals()[self.name.replace("-", "_")](**instance)

    def objective(self, instance, answer):
        try:
            return self.module.objective(instance, answer)
        except Invalid:
            return None


@pytest.fixture(scope="module", params=TINY)
def case(request):
    return Case(request.param)


@pytest.mark.parametrize("seed", range(5))
def test_the_grader_agrees_with_brute_force(case, seed):
    instance, answer_costing = tiny_instance(case.name, seed), {}
    for answer, feasible, value in case.every_answer(instance):
        assert case.objective(instance, answer) == (value if feasible else None)
        if feasible:
            answer_costing[case.sign * value] = answer
    scores = [case.task.grade(instance, answer_costing[cost]) for cost in sorted(answer_costing)]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] >= 1
    assert scores[0] == 1 or case.name not in SOLVED_EXACTLY


def test_a_score_is_0_at_the_baseline_and_1_at_the_reference(case):
    for problem in map(case.task.draw, range(2)):
        solvers = case.module.baseline, case.module.reference
        marks = [case.task.mark(problem, solve(problem.instance)) for solve in solvers]
        assert [(mark.score, mark.invalid) for mark in marks] == [(0, None), (1, None)]


def test_a_seed_fixes_the_instance(case):
    assert case.task.draw(2**31 - 1) == case.task.draw(2**31 - 1) != case.task.draw(0)


@settings(max_examples=20)
@given(answer=junk | st.lists(junk | st.integers(-1, 4), max_size=5))
def test_junk_is_invalid_and_never_a_crash(case, answer):
    instance = tiny_instance(case.name, 0)
    mark = case.task.mark(Problem(instance), answer)
    if mark.invalid:
        assert mark.score == 0
    elif case.name == "log-dictionary":
        assert all(isinstance(phrase, str) for phrase in answer)
    else:
        feasible = [sorted(map(repr, a)) for a, ok, _ in case.every_answer(instance) if ok]
        assert sorted(map(repr, answer)) in feasible


def test_one_slip_makes_a_valid_answer_invalid(case):
    problem = case.task.draw(0)
    answer = case.module.reference(problem.instance)
    entries = answer[-1] if case.name == "job-shop" else answer
    for slip in ([answer], str(answer), {"answer": answer}, answer + answer[:1]):
        assert case.task.mark(problem, slip).invalid
    for place in (0, -1):
        right = entries[place]
        mistyped = [right + "\n"] if isinstance(right, str) else [float(right), str(right)]
        for entries[place] in (*mistyped, [right], True, None, "", -2, 10**30):
            assert 0 < len(case.task.mark(problem, answer).invalid) < 200
        entries[place] = right
    assert not case.task.mark(problem, answer).invalid


def test_the_main_tasks_are_hidden_entirely():
    tasks = tasks_of("optimization")
    assert Counter(task.sets for task in tasks) == {
        ("hidden",): 12,
        ("practice",): 3,
        ("older",): 3,
    }
    assert tuple(task.name for task in tasks if "hidden" in task.sets) == MAIN
    seen = str([task.draw(0) for task in tasks if "practice" in task.sets])
    assert not [name for name in MAIN if name in seen]


def test_one_solver_for_the_whole_suite_is_told_each_statement():
    alone = task_named("tour")
    [among] = [task for task in tasks_of("optimization") if task.name == "tour"]
    instance = alone.draw(3).instance
    assert among.draw(3).instance == {"statement": alone.statement, "instance": instance}
    assert among.mark(among.draw(3), Case("tour").module.reference(instance)).score == 1


def test_loading_one_suite_imports_no_other_task():
    script = (
        "import sys, rsi.tasks.files, rsi.tasks.suite, rsi.tasks.templates;"
        "rsi.tasks.builtin.registry.tasks_of('job-shop'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    names = [name for names in OPTIMIZATION.values() for name in names]
    assert [n for n in names if f"rsi.tasks.builtin.{n.replace('-', '_')}" in loaded] == [
        "job-shop"
    ]
