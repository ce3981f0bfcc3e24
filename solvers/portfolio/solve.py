"""Funds projects one at a time, while any fits. Whatever the formula returns, the choice is valid.

The formula sees no units: a value of 1 is a mean project's, and needs are shares of what is left of
each budget. Ties go to the project listed first.
"""

import math  # noqa: F401 (for the formula)
from operator import le, sub

TINY = 1e-9  # stands in for 0, so that the formula may divide by any argument


def project_priority(value, mean_share, largest_share):
    """Priority of a project as the next to be funded. The highest is chosen.

    value: the project's value, about 1 on average.
    mean_share: the share of a remaining budget that it needs, averaged over resources, from 0 to 1.
    largest_share: the largest share of any remaining budget that it needs, from 0 to 1.
    """
    # rsi:begin project_priority
    return -mean_share
    # rsi:end


def solve(instance):
    values, needs, left = instance["values"], instance["needs"], instance["budgets"]
    unit = sum(values) / len(values)

    def priority(project):
        shares = [
            need / rest if need else TINY for need, rest in zip(needs[project], left, strict=True)
        ]
        return project_priority(values[project] / unit, sum(shares) / len(shares), max(shares))

    funded, waiting = [], range(len(values))
    while waiting := [project for project in waiting if all(map(le, needs[project], left))]:
        funded.append(max(waiting, key=priority))
        waiting.remove(funded[-1])
        left = list(map(sub, left, needs[funded[-1]]))
    return funded
