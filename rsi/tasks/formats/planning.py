"""Planning problems, as JSON."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field

from rsi.tasks.builtin.planning import objective
from rsi.tasks.faults import Malformed, shown
from rsi.tasks.formats.fields import Amount, Fields, Many, Positive, Some
from rsi.tasks.formats.format import Format
from rsi.tasks.json_values import filled
from rsi.tasks.planning.problem import problem_of, spelled

_Facts = dict[str, str]


class _Part(BaseModel):
    model_config = Fields.model_config


class _Action(_Part):
    needs: _Facts = Field(default_factory=dict)
    sets: _Facts
    cost: Positive = 1


class _Demonstration(_Part):
    start: _Facts
    goal: _Facts
    budget: Amount
    plan: Many[str]


class _Planning(Fields):
    variables: dict[str, Some[str]]
    actions: dict[str, _Action]
    never: Many[_Facts] = Field(default_factory=list)
    start: _Facts
    goal: _Facts
    budget: Amount
    demonstrations: Many[_Demonstration] = Field(default_factory=list)

    def check(self) -> None:
        for field, facts in self._facts():
            for variable, value in facts.items():
                if value not in self.variables.get(variable, ()):
                    raise Malformed(
                        f"{field} gives {shown(variable)} the value {shown(value)}; "
                        "list that under variables"
                    )
        if unset := self.variables.keys() - self.start.keys():
            raise Malformed(f"start has no value for {shown(min(unset))}; give every variable one")
        problem = problem_of(self.model_dump())
        if (breach := problem.world.breach(problem.start)) is not None:
            raise Malformed(f"start holds {shown(spelled(breach))}, of never; change either")

    def _facts(self) -> Iterator[tuple[str, _Facts]]:
        yield from (("start", self.start), ("goal", self.goal))
        yield from ((f"never.{place}", facts) for place, facts in enumerate(self.never))
        for name, action in self.actions.items():
            yield from ((f"action {shown(name)}", facts) for facts in (action.needs, action.sets))


def _to_instance(fields: object) -> dict[str, Any]:
    given = filled(_Planning, fields)
    given.check()
    return given.model_dump(exclude={"name"})


FORMAT = Format(_to_instance, objective)
