"""What a planning problem is, and the one interpreter that all families run on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Facts = Mapping[str, str]
"""Values of some variables. A state gives a value to every one."""

Plan = tuple[str, ...]


@dataclass(frozen=True)
class Action:
    needs: Facts
    sets: Facts
    cost: int  # at least 1, so a budget bounds a plan's length


@dataclass(frozen=True)
class World:
    variables: Mapping[str, tuple[str, ...]]
    actions: Mapping[str, Action]
    never: tuple[Facts, ...]  # the invariants: no state may hold all of one

    def after(self, state: Facts, action: str) -> Facts:
        return {**state, **self.actions[action].sets}

    def breach(self, state: Facts) -> Facts | None:
        return next((facts for facts in self.never if not unmet(facts, state)), None)

    def allows(self, state: Facts, action: str) -> bool:
        ready = not unmet(self.actions[action].needs, state)
        return ready and self.breach(self.after(state, action)) is None

    def cost(self, plan: Plan) -> int:
        return sum(self.actions[action].cost for action in plan)


@dataclass(frozen=True)
class Problem:
    world: World
    start: Facts  # it breaks no invariant
    goal: Facts
    budget: int

    def states(self, plan: Plan) -> list[Facts]:
        """The start, and the state after each step of a legal plan."""
        states = [self.start]
        for action in plan:
            states.append(self.world.after(states[-1], action))
        return states


@dataclass(frozen=True)
class Demonstration:
    problem: Problem
    plan: Plan

    def stretches(self) -> dict[tuple[int, int], Plan]:
        """Every unbroken run of its steps, by where it begins and ends."""
        ends = range(len(self.plan) + 1)
        return {(first, last): self.plan[first:last] for last in ends for first in range(last)}


Handbook = tuple[Demonstration, ...]


def unmet(facts: Facts, state: Facts) -> Facts:
    return {variable: value for variable, value in facts.items() if state[variable] != value}


def spelled(facts: Facts) -> str:
    return ", ".join(f"{variable}={value}" for variable, value in facts.items())


def as_instance(problem: Problem, handbook: Handbook) -> dict[str, Any]:
    def question(asked: Problem) -> dict[str, Any]:
        return {"start": asked.start, "goal": asked.goal, "budget": asked.budget}

    world = problem.world
    return question(problem) | {
        "variables": world.variables,
        "actions": {name: vars(action) for name, action in world.actions.items()},
        "never": world.never,
        "demonstrations": [question(each.problem) | {"plan": each.plan} for each in handbook],
    }


def problem_of(instance: Mapping[str, Any]) -> Problem:
    world = World(
        {variable: tuple(values) for variable, values in instance["variables"].items()},
        {name: Action(**action) for name, action in instance["actions"].items()},
        tuple(instance["never"]),
    )
    return Problem(world, instance["start"], instance["goal"], instance["budget"])
