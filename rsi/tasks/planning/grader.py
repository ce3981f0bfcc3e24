"""The strict grader: a plan passes, or fails in one named way at one step."""

from dataclasses import dataclass
from typing import Literal

from rsi.tasks.faults import shown
from rsi.tasks.planning.problem import Problem, spelled, unmet

Kind = Literal["parse", "name", "illegal", "invariant", "budget", "goal"]


@dataclass(frozen=True)
class Failure:
    kind: Kind
    step: int  # from 1; 0 where there is no step to blame
    detail: str

    def __str__(self) -> str:
        return f"{self.kind} failure{f' at step {self.step}' * bool(self.step)}: {self.detail}"


def failure_of(problem: Problem, answer: object) -> Failure | None:
    """The earliest step's failure. Within a step, the kinds are tried in the order of `Kind`."""
    if not isinstance(answer, list | tuple):
        return Failure("parse", 0, f"a plan is a list of action names, not {shown(answer)}")
    world, state, spent = problem.world, problem.start, 0
    for step, name in enumerate(answer, 1):
        if not isinstance(name, str):
            return Failure("parse", step, f"{shown(name)} is not a name")
        if (action := world.actions.get(name)) is None:
            return Failure("name", step, f"there is no action {shown(name)}")
        if missing := unmet(action.needs, state):
            return Failure("illegal", step, f"{name} needs {spelled(missing)}")
        state, spent = world.after(state, name), spent + action.cost
        if (breach := world.breach(state)) is not None:
            return Failure("invariant", step, f"{name} brings about {spelled(breach)}")
        if spent > problem.budget:
            return Failure("budget", step, f"the cost reaches {spent}, over {problem.budget}")
    if missing := unmet(problem.goal, state):
        return Failure("goal", len(answer), f"the plan ends without {spelled(missing)}")
    return None
