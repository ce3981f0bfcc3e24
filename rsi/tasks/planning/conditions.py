"""The questions that one pair gives, under each condition, and the probes of its rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from rsi.tasks.planning.certificate import Pair
from rsi.tasks.planning.families import shuffled
from rsi.tasks.planning.grader import failure_of
from rsi.tasks.planning.problem import Demonstration, Facts, Handbook, Plan, Problem, World, unmet

CONDITIONS = ("look-up", "execution", "familiar", "withheld")
RULES = ("needs", "sets", "keeps", "never", "budget", "goal")


@dataclass(frozen=True)
class Planning:
    """Find a plan."""

    problem: Problem
    handbook: Handbook


@dataclass(frozen=True)
class Execution:
    """Say what a plan does."""

    problem: Problem  # its goal and budget play no part
    plan: Plan

    @property
    def outcome(self) -> Facts | int:
        """The last state, or the number of the first step that is not allowed."""
        unbounded = replace(self.problem, goal={}, budget=self.problem.world.cost(self.plan))
        failure = failure_of(unbounded, self.plan)
        return failure.step if failure else self.problem.states(self.plan)[-1]


@dataclass(frozen=True)
class Case:
    """Say whether a plan of one step passes."""

    problem: Problem
    plan: Plan

    @property
    def passes(self) -> bool:
        return failure_of(self.problem, self.plan) is None


def plannings(pair: Pair, rng: Random) -> dict[str, Planning]:
    """Look-up asks the withheld problem, from a handbook in which one entry is its answer."""
    withheld, entries = pair.withheld, list(pair.handbook)
    entries[rng.randrange(len(entries))] = Demonstration(withheld.problem, withheld.plan)
    return {
        "look-up": Planning(withheld.problem, tuple(entries)),
        "familiar": Planning(pair.familiar.problem, pair.handbook),
        "withheld": Planning(withheld.problem, pair.handbook),
    }


def execution(pair: Pair, rng: Random) -> Execution:
    """The withheld item's plan; half of the time, with two neighbouring steps swapped."""
    plan = list(pair.withheld.plan)
    if rng.random() < 0.5:
        step = rng.randrange(len(plan) - 1)
        plan[step], plan[step + 1] = plan[step + 1], plan[step]
    return Execution(pair.withheld.problem, tuple(plan))


def probes(pair: Pair, rng: Random) -> dict[str, tuple[Case, Case]]:
    """For each rule, a case that passes and one that fails by that rule alone.

    They are made from steps of the withheld item's plan, each in a world with no other action.
    """
    problem, plan = pair.withheld.problem, pair.withheld.plan
    found: dict[str, tuple[Case, Case]] = {}
    for name, state in shuffled(zip(plan, problem.states(plan), strict=False), rng):
        for rule, passing, failing in _contrasts(problem.world, name, state, rng):
            found.setdefault(rule, (Case(passing, (name,)), Case(failing, (name,))))
    return {rule: found[rule] for rule in RULES}


def _contrasts(
    whole: World, name: str, start: Facts, rng: Random
) -> Iterator[tuple[str, Problem, Problem]]:
    def otherwise(facts: Facts) -> Facts:
        return {
            variable: rng.choice([each for each in whole.variables[variable] if each != value])
            for variable, value in facts.items()
        }

    def one_of(facts: Facts) -> Facts:
        return dict([rng.choice(list(facts.items()))])

    def forbidding(facts: Facts) -> Problem:
        return replace(plain, world=replace(world, never=(facts,)))

    action = whole.actions[name]
    world = World(whole.variables, {name: action}, ())
    changed = one_of(unmet(action.sets, start))
    kept = one_of({variable: start[variable] for variable in start if variable not in action.sets})
    plain = Problem(world, start, changed, action.cost)
    if action.needs:
        yield "needs", plain, replace(plain, start={**start, **otherwise(one_of(action.needs))})
    yield "sets", plain, replace(plain, goal={variable: start[variable] for variable in changed})
    yield "keeps", replace(plain, goal=kept), replace(plain, goal=otherwise(kept))
    yield "never", forbidding({**changed, **otherwise(kept)}), forbidding({**changed, **kept})
    yield "budget", plain, replace(plain, budget=action.cost - 1)
    whole_goal, part = {**changed, **kept}, {**changed, **otherwise(kept)}
    yield "goal", replace(plain, goal=whole_goal), replace(plain, goal=part)
