"""Finds a familiar and a withheld problem, and the handbook that makes them so.

Two matched problems are taken only if either could be the withheld one, and a coin decides. So
whatever else makes one of them harder favours neither condition.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, islice, pairwise, product
from random import Random

from rsi.errors import TaskError
from rsi.tasks.planning.certificate import (
    Dependency,
    Pair,
    Profile,
    Unusable,
    certify,
    dependencies,
)
from rsi.tasks.planning.families import FAMILIES, shuffled
from rsi.tasks.planning.oracle import Graph
from rsi.tasks.planning.problem import Demonstration, Handbook, Plan, Problem, World

DEMONSTRATIONS = 4
_ITEM_STEPS = range(3, 6)
_DEMONSTRATION_STEPS = range(2, 7)
_STARTS = 24
_MATCHES = 40  # tried in one variant
_VARIANTS = 100


@lru_cache(256)
def generate(family: str, seed: int) -> Pair:
    rng = Random(f"{family} {seed}")
    for _ in range(_VARIANTS):
        if pair := _Search(FAMILIES[family].variant(rng), rng).pair():
            return pair
    raise TaskError(f"{_VARIANTS} variants of {family} gave no certified pair; add actions to it")


@dataclass(frozen=True)
class _Candidate:
    problem: Problem
    plan: Plan
    profile: Profile
    needs: list[set[Dependency]]  # of each valid plan


class _Search:
    def __init__(self, world: World, rng: Random) -> None:
        self._world, self._rng, self._graph = world, rng, Graph(world)
        self._slack = rng.randrange(2)  # of every budget, over the cheapest plan's cost
        self._questions = self._survey()
        self._plans = shuffled(self._questions, rng)
        self._hosts: dict[Plan, list[Plan]] = defaultdict(list)  # longer plans that hold it
        for plan, steps in product(self._plans, _ITEM_STEPS):
            for first in range(len(plan) - steps + 1 if steps < len(plan) else 0):
                self._hosts[plan[first : first + steps]].append(plan)
        self._problem, self._shows = cache(self._posed), cache(self._shown_by)

    def pair(self) -> Pair | None:
        for one, other in islice(self._matches(), _MATCHES):
            if (first := self._casting(one, other)) and (second := self._casting(other, one)):
                return self._rng.choice((first, second))
        return None

    def _survey(self) -> dict[Plan, tuple[int, int]]:
        """Plans that are cheapest from some start to some goal of two facts, with those two."""
        graph, variables = self._graph, self._world.variables
        states = (dict(zip(variables, each, strict=True)) for each in product(*variables.values()))
        starts = shuffled(filter(graph.is_safe, map(graph.encode, states)), self._rng)
        spans = shuffled(map(graph.span, combinations(variables, 2)), self._rng)
        questions: dict[Plan, tuple[int, int]] = {}
        for start in starts[:_STARTS]:
            reached = set()
            for state, plan in _cheapest_first(graph, start):
                for span in spans:
                    if (goal := state & span) not in reached:
                        reached.add(goal)
                        if len(plan) in _DEMONSTRATION_STEPS:
                            questions.setdefault(plan, (start, goal))
        return questions

    def _posed(self, plan: Plan) -> Problem:
        start, goal = map(self._graph.decode, self._questions[plan])
        return Problem(self._world, start, goal, self._world.cost(plan) + self._slack)

    def _shown_by(self, plan: Plan) -> set[Dependency]:
        return dependencies(self._problem(plan), plan)

    def _matches(self) -> Iterator[tuple[_Candidate, _Candidate]]:
        alike = defaultdict(list)
        for plan in self._plans:
            if plan in self._hosts:
                alike[len(plan), self._world.cost(plan)].append(plan)
        candidate = cache(self._candidate)
        neighbours = [two for plans in alike.values() for two in pairwise(plans)]
        for first, second in shuffled(neighbours, self._rng):
            one, other = candidate(first), candidate(second)
            if not one.profile.mismatch(other.profile):
                yield one, other

    def _candidate(self, plan: Plan) -> _Candidate:
        problem = self._problem(plan)
        plans = self._graph.plans(problem)
        needs = [dependencies(problem, each) for each in plans]
        return _Candidate(problem, plan, Profile.of(problem, plans), needs)

    def _casting(self, familiar: _Candidate, withheld: _Candidate) -> Pair | None:
        if handbook := self._handbook(familiar, withheld):
            with suppress(Unusable):
                return certify(handbook, familiar.problem, withheld.problem)
        return None

    def _handbook(self, familiar: _Candidate, withheld: _Candidate) -> Handbook | None:
        """One that shows the familiar plan and every withheld action, and gives nothing away."""
        chosen: list[Plan] = []
        shown: set[Dependency] = set()

        def is_discreet(plan: Plan) -> bool:
            with_it = shown | self._shows(plan)
            new = plan != familiar.plan and plan not in chosen
            return new and all(needs - with_it for needs in withheld.needs)

        options = self._hosts[familiar.plan]
        while len(chosen) < DEMONSTRATIONS:
            if (plan := next(filter(is_discreet, options), None)) is None:
                return None
            chosen.append(plan)
            shown |= self._shows(plan)
            untaught = set(withheld.plan).difference(*chosen)
            options = [each for each in self._plans if not untaught or untaught.intersection(each)]
        return tuple(Demonstration(self._problem(p), p) for p in shuffled(chosen, self._rng))


def _cheapest_first(graph: Graph, start: int) -> Iterator[tuple[int, Plan]]:
    queue: list[tuple[int, Plan, int]] = [(0, (), start)]
    seen = set()
    while queue:
        spent, plan, state = heapq.heappop(queue)
        if state not in seen:
            seen.add(state)
            yield state, plan
            for name, cost, to in graph.moves(state):
                if to not in seen:
                    heapq.heappush(queue, (spent + cost, (*plan, name), to))
