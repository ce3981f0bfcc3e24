"""The base families, and their seeded variants."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import product
from random import Random
from typing import TypeVar

from rsi.tasks.planning.problem import Action, Facts, World

T = TypeVar("T")

_COSTS = (1, 1, 2)
_WORDS = ["".join(letters) for letters in product(*["bdflmrstv", "aeiou"] * 2)]


@dataclass(frozen=True)
class Family:
    never: list[str]
    actions: Mapping[str, str]
    optional: Mapping[str, str] = field(default_factory=dict)

    def variant(self, rng: Random) -> World:
        """Its names mean nothing, so what a solver knows of ferries or kitchens is no help."""
        words = iter(rng.sample(_WORDS, 100))
        names: dict[object, str] = defaultdict(lambda: next(words))
        variables: dict[str, dict[str, None]] = defaultdict(dict)

        def renamed(text: str) -> Facts:
            facts = {}
            for fact in shuffled(text.split(), rng):
                variable, value = names[fact.partition("=")[0]], names[fact]
                facts[variable], variables[variable][value] = value, None
            return facts

        kept = [rule for rule in self.optional.values() if rng.random() < 0.5]
        rules = [rule.partition("->") for rule in shuffled([*self.actions.values(), *kept], rng)]
        actions = {
            next(words): Action(renamed(needs), renamed(sets), rng.choice(_COSTS))
            for needs, _, sets in rules
        }
        never = tuple(map(renamed, shuffled(self.never, rng)))
        values = {variable: tuple(sorted(variables[variable])) for variable in sorted(variables)}
        return World(values, actions, never)


def shuffled(items: Iterable[T], rng: Random) -> list[T]:
    listed = list(items)
    rng.shuffle(listed)
    return listed


_TABLES = tomllib.loads(files(__package__).joinpath("families.toml").read_text(encoding="utf-8"))
FAMILIES = {name: Family(**table) for name, table in _TABLES.items()}
