"""Searches from the start, always going on from the most promising state, and soon gives up.

Whatever the formula returns, the plan is legal and within budget; it may fall short of the goal.
Ties go to the state that was found first.
"""

import math  # noqa: F401 (for the formula)
from itertools import pairwise

EXPANSIONS = 6


def state_priority(goals_unmet, needs_unmet, spent, steps, shown):
    """Priority of a state as the next to search from. The highest is chosen, and few are tried.

    goals_unmet: how many of the goal's facts do not hold there, 1 or 2.
    needs_unmet: how many facts are missing for the actions that would set those, 0 or more.
    spent: the share of the budget that it took to get there, 0 to 1.
    steps: how many actions it took.
    shown: the share of those actions that follow one another as in a demonstration, 0 to 1.
    """
    # rsi:begin state_priority
    return -spent
    # rsi:end


def solve(instance):
    actions, goal, budget = instance["actions"], instance["goal"], instance["budget"]
    demonstrated = {two for each in instance["demonstrations"] for two in pairwise(each["plan"])}

    def priority(node):
        state, plan, cost = node
        wanted = unmet(goal, state)
        needs = sum(fewest_needs(fact, state, actions) for fact in wanted)
        shown = sum(two in demonstrated for two in pairwise(plan)) / max(len(plan) - 1, 1)
        return state_priority(len(wanted), needs, cost / max(budget, 1), len(plan), shown)

    start = instance["start"]
    frontier, cheapest = [(start, [], 0)], {frozenset(start.items()): 0}
    for _ in range(EXPANSIONS):
        if not frontier or not unmet(goal, start):
            break
        frontier.remove(node := max(frontier, key=priority))
        state, plan, spent = node
        for name, action in actions.items():
            after, cost = state | action["sets"], spent + action["cost"]
            safe = all(unmet(facts, after) for facts in instance["never"])
            new = cost < cheapest.get(key := frozenset(after.items()), budget + 1)
            if safe and new and not unmet(action["needs"], state):
                if not unmet(goal, after):
                    return [*plan, name]
                cheapest[key] = cost
                frontier.append((after, [*plan, name], cost))
    return []


def unmet(facts, state):
    return facts.items() - state.items()


def fewest_needs(fact, state, actions):
    setters = [action for action in actions.values() if fact in action["sets"].items()]
    return min((len(unmet(action["needs"], state)) for action in setters), default=0)
