"""Every valid plan of a problem, by exhaustive search.

It shares the problem's data with the grader and none of its logic: a state is a set of bits, and
plans are built from a graph instead of being checked. So each can test the other.
"""

import math
from collections.abc import Iterator
from functools import cache

from rsi.errors import UsageError
from rsi.tasks.planning.problem import Facts, Plan, Problem, World

MOST_SIZE = 1_000_000  # states, times actions, times budget
MOST_BUDGET = 100
MOST_PLANS = 10_000

Move = tuple[str, int, int]
"""An action, its cost and the state that it leads to."""


class TooLarge(UsageError):
    """The search would not end soon, and a partial one certifies nothing."""


class Graph:
    """A world's states and transitions."""

    def __init__(self, world: World) -> None:
        self.world = world
        facts = [(name, value) for name, values in world.variables.items() for value in values]
        self._bits = {fact: 1 << place for place, fact in enumerate(facts)}
        self._forbidden = [self.encode(facts) for facts in world.never]
        self._rules = [
            (
                name,
                each.cost,
                self.encode(each.needs),
                ~self.span(each.sets),
                self.encode(each.sets),
            )
            for name, each in world.actions.items()
        ]
        self.moves = cache(self._moves)

    def encode(self, facts: Facts) -> int:
        return sum(self._bits[fact] for fact in facts.items())

    def decode(self, bits: int) -> Facts:
        return dict(fact for fact, bit in self._bits.items() if bits & bit)

    def span(self, variables: Facts | tuple[str, ...]) -> int:
        """The bits of all their values."""
        return sum(bit for (variable, _), bit in self._bits.items() if variable in variables)

    def is_safe(self, state: int) -> bool:
        return all(facts & ~state for facts in self._forbidden)

    def plans(self, problem: Problem) -> list[Plan]:
        """Those that wander, or pass through the goal and come back, are valid too."""
        _require_small(problem)
        start, goal = self.encode(problem.start), self.encode(problem.goal)

        @cache
        def ways(state: int, left: int) -> int:
            onward = sum(ways(to, left - cost) for _, cost, to in self.moves(state) if cost <= left)
            return onward + (not goal & ~state)

        def walk(state: int, left: int, done: Plan) -> Iterator[Plan]:
            if not goal & ~state:
                yield done
            for name, cost, to in self.moves(state):
                if cost <= left and ways(to, left - cost):
                    yield from walk(to, left - cost, (*done, name))

        if (count := ways(start, problem.budget)) > MOST_PLANS:
            raise TooLarge(
                f"the problem has {count:,} valid plans, and at most {MOST_PLANS:,} can be "
                "certified; lower its budget"
            )
        return list(walk(start, problem.budget, ()))

    def _moves(self, state: int) -> list[Move]:
        return [
            (name, cost, to)
            for name, cost, needed, kept, added in self._rules
            if not needed & ~state and self.is_safe(to := state & kept | added)
        ]


def valid_plans(problem: Problem) -> list[Plan]:
    return Graph(problem.world).plans(problem)


def _require_small(problem: Problem) -> None:
    states = math.prod(map(len, problem.world.variables.values()))
    actions, budget = len(problem.world.actions), problem.budget
    if (size := states * actions * budget) > MOST_SIZE or budget > MOST_BUDGET:
        raise TooLarge(
            f"the problem is too large to certify: {states:,} states, {actions:,} actions and a "
            f"budget of {budget:,} make a size of {size:,}; keep the size within {MOST_SIZE:,} "
            f"and the budget within {MOST_BUDGET}"
        )
