"""Scripted answerers of the composition experiment. They know only what the prompt says."""

import re
from dataclasses import dataclass

ACTION = re.compile(r"^(\w+): needs (.*); sets (.*); costs (\d+)$", re.MULTILINE)


def facts(text):
    return dict(re.findall(r"(\w+)=(\w+)", text))


def lines(prompt, label):
    return re.findall(rf"^{label}: (.*)$", prompt, re.MULTILINE)


class Page:
    def __init__(self, prompt, reads_never):
        found = ACTION.findall(prompt)
        self.actions = {name: (facts(n), facts(s), int(cost)) for name, n, s, cost in found}
        self.never = [facts(line) for line in lines(prompt, "Never") if reads_never]
        self.plans = [line.split(", ") for line in lines(prompt, "Plan")]
        self.start = facts(lines(prompt, "Start")[-1])
        self.goal = facts(["", *lines(prompt, "Goal")][-1])
        self.budget = int([99, *lines(prompt, "Budget")][-1])

    def outcome(self, plan):
        """The last state, or the step that fails."""
        state, spent = self.start, 0
        for step, name in enumerate(plan, 1):
            needs, sets, cost = self.actions[name]
            ready, state, spent = needs.items() <= state.items(), state | sets, spent + cost
            unsafe = any(each.items() <= state.items() for each in self.never)
            if not ready or unsafe or spent > self.budget:
                return step
        return state

    def passes(self, plan):
        state = self.outcome(plan)
        return isinstance(state, dict) and self.goal.items() <= state.items()


def search(page):
    plans, seen = [[]], set()
    for plan in plans:
        if isinstance(state := page.outcome(plan), dict):
            key = str(state), sum(page.actions[name][2] for name in plan)
            if key not in seen:
                seen.add(key)
                yield plan
                plans += [[*plan, name] for name in page.actions]


def stretches(page):
    for plan in page.plans:
        yield from (plan[first:last] for last in range(len(plan) + 1) for first in range(last))


def anything_new(page):
    shown = list(stretches(page))
    return [] if any(map(page.passes, shown)) else search(page)


@dataclass(frozen=True)
class Planner:
    """Answers with the first of its `ideas` that passes, as it understands the rules."""

    ideas: object
    reads_never: bool = True

    def __call__(self, seen):
        return f"Let me see.\n**ANSWER:** {self._answer(seen.prompt)}"

    def _answer(self, prompt):
        page = Page(prompt, self.reads_never)
        if "Does this plan keep" in prompt:
            return "Yes." if page.passes(page.plans[0]) else "No."
        if "What does this plan do" not in prompt:
            return ", ".join(next(filter(page.passes, self.ideas(page)), []))
        if isinstance(outcome := page.outcome(page.plans[0]), int):
            return f"step {outcome}"
        return ", ".join(f"{name} = {value}" for name, value in reversed(outcome.items()))
