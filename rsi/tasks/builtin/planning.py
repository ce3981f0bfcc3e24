"""Planning, as two tasks. The problems themselves come from rsi.tasks.planning."""

from collections.abc import Mapping
from typing import Any

from rsi.tasks.planning.certificate import Pair
from rsi.tasks.planning.families import FAMILIES
from rsi.tasks.planning.grader import failure_of
from rsi.tasks.planning.pairs import generate
from rsi.tasks.planning.problem import as_instance, problem_of
from rsi.tasks.task import Invalid, Task, Wrong

STATEMENT = """\
Plan a way from a start to a goal, {kind}.

A state gives each of `variables` one of its values, and `start` is the first. Each of `actions` is
{{"needs": facts, "sets": facts, "cost": integer}}, where facts are {{variable: value}}. An action
is legal if all that it needs holds. It sets what it says, and other variables keep their values. No
state may hold all the facts of an entry of `never`. `demonstrations` are solved problems under the
same rules, each with a `start`, `goal`, `budget` and `plan`.

Answer with a list of action names. It scores 1 if every step is legal, the costs add up to at most
`budget`, and the last state holds all the facts of `goal`. Otherwise it scores 0."""


class _ShortOfTheGoal(Invalid):
    pass


def familiar(seed: int) -> dict[str, Any]:
    pair = _pair(seed)
    return as_instance(pair.familiar.problem, pair.handbook)


def withheld(seed: int) -> dict[str, Any]:
    pair = _pair(seed)
    return as_instance(pair.withheld.problem, pair.handbook)


def objective(instance: Mapping[str, Any], answer: Any) -> int:
    """The cost of a plan that passes."""
    problem = problem_of(instance)
    if failure := failure_of(problem, answer):
        raise (_ShortOfTheGoal if failure.kind == "goal" else Invalid)(str(failure))
    return problem.world.cost(answer)


def grade(instance: Mapping[str, Any], answer: object) -> float:
    """A solver that gives up within the rules scores 0, but its run is no failure."""
    try:
        objective(instance, answer)
    except _ShortOfTheGoal as why:
        raise Wrong(str(why)) from None
    return 1.0


def _pair(seed: int) -> Pair:
    return generate(list(FAMILIES)[seed % len(FAMILIES)], seed)


TASKS = [
    Task(draw.__name__, STATEMENT.format(kind=kind), draw, grade)
    for draw, kind in (
        (familiar, "by a combination of actions that a demonstration shows"),
        (withheld, "by a combination of actions that no demonstration shows"),
    )
]
