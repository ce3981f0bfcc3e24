"""What makes a pair usable: the certificate of its two combinations, and the audit of its match."""

from dataclasses import dataclass

from rsi.tasks.planning.grader import failure_of
from rsi.tasks.planning.oracle import valid_plans
from rsi.tasks.planning.problem import Demonstration, Handbook, Plan, Problem

MOST_SOLUTION_RATIO = 2

Dependency = tuple[str, str]
"""An action, and a later one that relies on it."""


class Unusable(Exception):
    """The pair fails its certification or its audit, and the message says how."""


@dataclass(frozen=True)
class Profile:
    """What the audit compares."""

    length: int  # of the shortest valid plan
    cost: int  # of the cheapest
    budget: int
    solutions: int

    @classmethod
    def of(cls, problem: Problem, plans: list[Plan]) -> "Profile":
        cost = min(map(problem.world.cost, plans))
        return cls(min(map(len, plans)), cost, problem.budget, len(plans))

    def mismatch(self, other: "Profile") -> str | None:
        for key in ("length", "cost", "budget"):
            if (one := getattr(self, key)) != (another := getattr(other, key)):
                return f"they differ in {key}: {one} and {another}"
        few, many = sorted((self.solutions, other.solutions))
        too_far = many > MOST_SOLUTION_RATIO * few
        return f"they differ in solutions: {few} and {many}" if too_far else None


@dataclass(frozen=True)
class Item:
    problem: Problem
    plan: Plan  # a valid one
    profile: Profile


@dataclass(frozen=True)
class Pair:
    handbook: Handbook
    familiar: Item
    withheld: Item
    unshown: frozenset[Dependency]  # every valid plan of the withheld item has one of these


def dependencies(problem: Problem, plan: Plan) -> set[Dependency]:
    """Step b depends on step a if, with a's change to a variable undone, b would not be allowed.

    Only a variable's latest change counts. So a may supply what b needs, or make b safe.
    """
    world, states, found = problem.world, problem.states(plan), set()
    changes: dict[str, tuple[str, str]] = {}  # by variable: who changed it last, and from what
    for action, state in zip(plan, states, strict=False):
        for variable, (earlier, was) in changes.items():
            if not world.allows({**state, variable: was}, action):
                found.add((earlier, action))
        for variable, value in world.actions[action].sets.items():
            if state[variable] != value:
                changes[variable] = action, state[variable]
    return found


def certify(handbook: Handbook, familiar: Problem, withheld: Problem) -> Pair:
    """Search both problems exhaustively, trusting nothing of how they were made.

    Raises Unusable, or TooLarge.
    """
    if any(each.world != familiar.world for each in (withheld, *(d.problem for d in handbook))):
        raise Unusable("the items and the demonstrations are not under the same rules")
    for number, each in enumerate(handbook, 1):
        if failure := failure_of(each.problem, each.plan):
            raise Unusable(f"demonstration {number} has a {failure}")
    shown = {found for each in handbook for found in dependencies(each.problem, each.plan)}
    known = _familiar(handbook, familiar, shown)
    novel, unshown = _withheld(handbook, withheld, shown)
    if mismatch := known.profile.mismatch(novel.profile):
        raise Unusable(f"the items fail the audit, for {mismatch}")
    return Pair(handbook, known, novel, unshown)


def _familiar(handbook: Handbook, problem: Problem, shown: set[Dependency]) -> Item:
    plans = valid_plans(problem)
    if any(each.plan in plans for each in handbook):
        raise Unusable("a demonstration solves the familiar item as it stands, which is look-up")
    for plan in plans:
        needed = dependencies(problem, plan)
        if needed and needed <= shown and any(_holds(each, plan) for each in handbook):
            return Item(problem, plan, Profile.of(problem, plans))
    raise Unusable("no demonstration shows a combination that solves the familiar item")


def _withheld(
    handbook: Handbook, problem: Problem, shown: set[Dependency]
) -> tuple[Item, frozenset[Dependency]]:
    plans, unshown = valid_plans(problem), set[Dependency]()
    for plan in plans:
        new = dependencies(problem, plan) - shown
        if not new or any(_holds(each, plan) for each in handbook):
            raise Unusable(f"the withheld item has a plan that needs nothing new: {list(plan)}")
        unshown |= new
    used = {action for each in handbook for action in each.plan}
    if not (taught := [plan for plan in plans if used.issuperset(plan)]):
        raise Unusable("the withheld item has no plan whose actions are all demonstrated")
    return Item(problem, min(taught, key=len), Profile.of(problem, plans)), frozenset(unshown)


def _holds(demonstration: Demonstration, plan: Plan) -> bool:
    return plan in demonstration.stretches().values()
