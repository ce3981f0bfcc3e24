import json
import time
from dataclasses import replace
from itertools import product
from random import Random
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.tasks.builtin.registry import tasks_of
from rsi.tasks.planning.baselines import BASELINES
from rsi.tasks.planning.certificate import Profile, Unusable, certify, dependencies
from rsi.tasks.planning.conditions import RULES, Execution, execution, plannings, probes
from rsi.tasks.planning.families import FAMILIES
from rsi.tasks.planning.grader import failure_of
from rsi.tasks.planning.oracle import TooLarge, valid_plans
from rsi.tasks.planning.pairs import generate
from rsi.tasks.planning.problem import Action, Demonstration, Problem, World, as_instance
from rsi.tasks.suite import load_suite
from rsi.tasks.templates import TEMPLATES
from tests.tasks.support import solve_function
from tests.toy import rsi

SEEDS = range(5)
VAULT = Problem(
    World(
        {"key": ("hook", "held"), "alarm": ("on", "off"), "door": ("shut", "open")},
        {
            "take": Action({"key": "hook"}, {"key": "held"}, 1),
            "disarm": Action({}, {"alarm": "off"}, 1),
            "open": Action({"key": "held"}, {"door": "open"}, 2),
        },
        ({"door": "open", "alarm": "on"},),
    ),
    start={"key": "hook", "alarm": "on", "door": "shut"},
    goal={"key": "held", "door": "open"},
    budget=4,
)


def small_problem(rng):
    variables = {name: tuple("xyz"[: rng.randint(2, 3)]) for name in "abc"}

    def facts(*sizes):
        return {v: rng.choice(variables[v]) for v in rng.sample("abc", rng.randint(*sizes))}

    actions = {name: Action(facts(0, 2), facts(0, 2), rng.randint(1, 2)) for name in "pqrs"}
    start, invariants = facts(3, 3), [facts(1, 3) for _ in range(2)]
    never = tuple(each for each in invariants if not each.items() <= start.items())
    return Problem(World(variables, actions, never), start, facts(0, 2), rng.randint(0, 3))


def every_pair():
    return [generate(family, seed) for family in FAMILIES for seed in SEEDS]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("take", "parse failure: a plan is a list"),
        (["take", ["open"]], "parse failure at step 2"),
        (["take", "Open"], "name failure at step 2: there is no action 'Open'"),
        (["open", "nonsense"], "illegal failure at step 1: open needs key=held"),
        (["take", "open", "disarm"], "invariant failure at step 2"),
        (["disarm", "disarm", "take", "open"], "budget failure at step 4: the cost reaches 5"),
        (["take"], "goal failure at step 1: the plan ends without door=open"),
        (["take", "disarm", "open", "disarm"], "budget failure at step 4"),
    ],
)
def test_a_failure_says_which_and_at_what_step(answer, said):
    assert str(failure_of(VAULT, answer)).startswith(said)


def test_the_oracle_finds_the_plans_that_are_plain_to_see():
    assert set(valid_plans(VAULT)) == {("take", "disarm", "open"), ("disarm", "take", "open")}


@given(st.integers(0, 10**9))
def test_grader_and_oracle_agree_on_every_bounded_plan_and_on_the_step_that_fails(seed):
    problem = small_problem(Random(seed))
    valid, allowed = set(valid_plans(problem)), set(valid_plans(replace(problem, goal={})))
    for length in range(problem.budget + 2):
        for plan in product(problem.world.actions, repeat=length):
            failure = failure_of(problem, plan)
            assert (failure is None) == (plan in valid)
            if failure and plan in allowed:
                assert (failure.kind, failure.step) == ("goal", length)
            elif failure:
                assert plan[: failure.step - 1] in allowed
                assert plan[: failure.step] not in allowed


@pytest.mark.parametrize("family", FAMILIES)
def test_they_agree_on_every_bounded_plan_of_a_generated_problem(family):
    """A plan that fails at a step fails however it goes on, so it is not extended."""
    for seed in SEEDS:
        problem, plans, passing = generate(family, seed).withheld.problem, [()], set()
        for plan in plans:
            if not (failure := failure_of(problem, plan)):
                passing.add(plan)
            if not failure or failure.kind == "goal":
                plans += [(*plan, name) for name in problem.world.actions]
        assert passing == set(valid_plans(problem))


def test_a_problem_too_large_to_certify_is_refused_with_its_size():
    wide = VAULT.world.variables | {f"v{n}": ("x", "y") for n in range(17)}
    large = replace(VAULT, world=replace(VAULT.world, variables=wide))
    with pytest.raises(TooLarge, match=r"1,048,576 states, 3 actions .* a size of 12,582,912"):
        certify((), large, large)
    with pytest.raises(TooLarge, match=r"has [\d,]+ valid plans"):
        valid_plans(replace(VAULT, budget=100))
    with pytest.raises(TooLarge, match="budget of 5,000"):
        valid_plans(replace(VAULT, budget=5000))


def test_a_step_depends_on_those_that_supply_it_or_make_it_safe():
    plan = ("take", "disarm", "open")
    assert dependencies(VAULT, plan) == {("take", "open"), ("disarm", "open")}
    quiet = replace(VAULT, start=VAULT.start | {"alarm": "off"})
    assert dependencies(quiet, plan) == {("take", "open")}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_pair_is_private_repeatable_and_made_within_a_second(family):
    start = time.process_time()
    pair = generate.__wrapped__(family, 0)
    assert time.process_time() - start < 1
    assert pair == generate(family, 0) != generate(family, 1)
    text = json.dumps(as_instance(pair.withheld.problem, pair.handbook))
    assert not [name for name in FAMILIES[family].actions if f'"{name}"' in text]
    for seed in range(20):
        assert min(map(len, FAMILIES[family].variant(Random(seed)).variables.values())) > 1


def test_only_the_withheld_item_needs_what_is_not_shown_and_the_two_match():
    for pair in every_pair():
        shown = set().union(*(dependencies(each.problem, each.plan) for each in pair.handbook))
        familiar, withheld = pair.familiar, pair.withheld
        assert dependencies(familiar.problem, familiar.plan) <= shown
        assert not pair.unshown & shown
        for plan in valid_plans(withheld.problem):
            assert dependencies(withheld.problem, plan) & pair.unshown
        assert set(withheld.plan) <= {name for each in pair.handbook for name in each.plan}
        assert replace(familiar.profile, solutions=0) == replace(withheld.profile, solutions=0)
        assert 0.5 <= familiar.profile.solutions / withheld.profile.solutions <= 2


def test_a_pair_that_fails_certification_or_the_audit_is_refused():
    pair = generate("vault", 0)
    handbook, familiar, withheld = pair.handbook, pair.familiar.problem, pair.withheld.problem
    host = next(each for each in handbook if pair.familiar.plan in each.stretches().values())
    for said, *parts in [
        ("needs nothing new", (*handbook, Demonstration(withheld, pair.withheld.plan))),
        ("which is look-up", (*handbook, Demonstration(familiar, pair.familiar.plan))),
        ("demonstration 1 has a goal failure", (replace(host, plan=()),)),
        ("not under the same rules", handbook, familiar, VAULT),
        ("no demonstration shows", handbook, withheld, familiar),
        ("no plan whose actions", handbook, familiar, replace(withheld, budget=0)),
        ("differ in budget", handbook, replace(familiar, budget=familiar.budget + 1), withheld),
    ]:
        with pytest.raises(Unusable, match=said):
            certify(*parts, *(familiar, withheld)[len(parts) - 1 :])
    assert "solutions: 2 and 5" in Profile(3, 4, 4, 2).mismatch(Profile(3, 4, 4, 5))


def test_a_probe_has_one_action_and_its_cases_differ_by_its_rule_alone():
    kinds = dict.fromkeys(RULES, "goal") | {"needs": "illegal", "never": "invariant"}
    for seed, pair in enumerate(every_pair()):
        for rule, (passing, failing) in probes(pair, Random(seed)).items():
            assert passing.passes
            assert tuple(failing.problem.world.actions) == failing.plan == passing.plan
            assert (
                failure_of(failing.problem, failing.plan).kind == (kinds | {"budget": rule})[rule]
            )
            assert sum(vars(passing.problem)[k] != v for k, v in vars(failing.problem).items()) == 1


def test_execution_gives_the_last_state_or_the_step_that_fails():
    assert Execution(VAULT, ("take", "open")).outcome == 2
    assert Execution(VAULT, ("disarm",) * 5).outcome == VAULT.start | {"alarm": "off"}
    asked = [execution(pair, Random(seed)) for seed, pair in enumerate(every_pair())]
    assert {type(each.outcome) for each in asked} == {int, dict}


def test_copying_solves_look_up_and_never_a_withheld_item_and_the_other_baselines_fall_short():
    rng = Random(0)
    asked = [plannings(pair, rng) for pair in every_pair()]

    def rate(baseline, condition):
        items = [each[condition] for each in asked]
        plans = [BASELINES[baseline](item.problem, item.handbook, rng) for item in items]
        return mean(not failure_of(i.problem, plan) for i, plan in zip(items, plans, strict=True))

    assert rate("copy", "look-up") > 0.9
    assert rate("copy", "familiar") > 0.7
    assert rate("copy", "withheld") == 0
    assert 0 < rate("random", "withheld") < rate("greedy", "withheld") < 0.7


def test_the_template_keeps_the_rules_with_any_formula_and_leaves_room():
    template = TEMPLATES["planning"]
    problems = [(task, task.draw(seed)) for task in tasks_of("planning") for seed in range(40)]

    def score(tree):
        solve = solve_function(tree)
        marks = [task.mark(problem, solve(problem.instance)) for task, problem in problems]
        assert not any(mark.invalid for mark in marks)
        return mean(mark.score for mark in marks)

    assert score(template.with_formulas({"state_priority": "math.nan"})) > 0
    assert 0.2 < score(template.solver()) < score(template.yardstick[1]) < 1


def test_the_fingerprint_covers_the_families(tmp_path, monkeypatch):
    before = load_suite("planning", tmp_path).fingerprint
    monkeypatch.setattr("tomllib.loads", lambda text: {"another": "family"})
    assert load_suite("planning", tmp_path).fingerprint != before


def test_a_workspace_solves_and_grades_a_users_own_problem(tmp_path):
    rsi("init", workspace := tmp_path / "w", "--template", "planning")
    own, answer = tmp_path / "vault.json", tmp_path / "plan.json"

    def command(*arguments, status=0, **changes):
        own.write_text(json.dumps(as_instance(VAULT, ()) | changes))
        return rsi("-C", workspace, *arguments, "--task", "withheld", "--json", status=status)

    assert json.loads(command("solve", own).stdout)["objective"] == 4
    answer.write_text('["take", "open"]')
    assert "invariant failure at step 2" in command("grade", own, answer).stdout
    for changes, said in [
        ({"goal": {"door": "ajar"}}, "goal gives 'door' the value 'ajar'"),
        ({"start": {"key": "hook"}}, "start has no value for 'alarm'"),
        ({"never": [{"door": "shut"}]}, "start holds 'door=shut'"),
        ({"actions": {"wait": {"sets": {}, "cost": 0}}}, "actions.wait.cost is 0"),
    ]:
        assert said in command("grade", own, answer, status=2, **changes).stderr
