"""Ways to answer that need no understanding. Each gives one plan, and none looks ahead."""

from collections.abc import Callable, Mapping
from random import Random

from rsi.tasks.planning.problem import Facts, Handbook, Plan, Problem, unmet


def copied(problem: Problem, handbook: Handbook, rng: Random) -> Plan:
    """The stretch of a demonstration that there ended most like the goal, and began most alike."""
    offers = [
        ((len(unmet(problem.goal, states[last])), len(unmet(problem.start, states[first]))), plan)
        for each in handbook
        for states in [each.problem.states(each.plan)]
        for (first, last), plan in each.stretches().items()
        if problem.world.cost(plan) <= problem.budget
    ]
    nearest = min(distance for distance, _ in offers)
    return rng.choice([plan for distance, plan in offers if distance == nearest])


def random_walk(problem: Problem, handbook: Handbook, rng: Random) -> Plan:
    return _walk(problem, rng, lambda state: 0)


def greedy(problem: Problem, handbook: Handbook, rng: Random) -> Plan:
    """Takes the step that leaves the least of the goal unmet."""
    return _walk(problem, rng, lambda state: len(unmet(problem.goal, state)))


BASELINES: Mapping[str, Callable[[Problem, Handbook, Random], Plan]] = {
    "copy": copied,
    "random": random_walk,
    "greedy": greedy,
}


def _walk(problem: Problem, rng: Random, distance: Callable[[Facts], int]) -> Plan:
    """Allowed steps to new states, until the goal is met or none is left. Ties go by chance."""
    world, states = problem.world, [problem.start]
    plan: Plan = ()
    while unmet(problem.goal, states[-1]):
        steps = [
            (distance(state), rng.random(), name, state)
            for name in world.actions
            if world.allows(states[-1], name)
            and world.cost((*plan, name)) <= problem.budget
            and (state := world.after(states[-1], name)) not in states
        ]
        if not steps:
            break
        *_, name, state = min(steps)
        plan = (*plan, name)
        states.append(state)
    return plan
