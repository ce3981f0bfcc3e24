"""Gives one variable at a time its lowest free register, or spills it if there is none.

Whatever the formula returns, the answer is valid. A cost of 1 is the mean cost of a spill. Ties go
to the variable listed first.
"""

import math  # noqa: F401 (for the formula)

SPILLED = -1
TINY = 1e-9  # stands in for 0, so that the formula may divide by any argument


def variable_priority(spill_cost, conflicts, conflicts_waiting, registers_free):
    """Priority of a variable as the next to be given a register. The highest is chosen.

    spill_cost: the cost of spilling it, about 1 on average.
    conflicts: how many variables it conflicts with.
    conflicts_waiting: how many of those have not had their turn yet.
    registers_free: the share of the registers that it could still use, from 0 to 1.
    """
    # rsi:begin variable_priority
    return spill_cost
    # rsi:end


def solve(instance):
    costs, registers = instance["spill_costs"], instance["registers"]
    unit = sum(costs) / len(costs) or 1
    rivals, taken = [set() for _ in costs], [set() for _ in costs]
    for a, b in instance["conflicts"]:
        rivals[a].add(b)
        rivals[b].add(a)
    conflicts = list(map(len, rivals))

    def priority(v):
        measures = costs[v] / unit, conflicts[v], len(rivals[v]), 1 - len(taken[v]) / registers
        return variable_priority(*(measure or TINY for measure in measures))

    homes = [SPILLED] * len(costs)
    waiting = {variable: priority(variable) for variable in range(len(costs))}
    while waiting:
        variable = max(waiting, key=waiting.get)
        del waiting[variable]
        homes[variable] = next((r for r in range(registers) if r not in taken[variable]), SPILLED)
        for rival in rivals[variable]:
            rivals[rival].remove(variable)
            taken[rival] |= {homes[variable]} - {SPILLED}
            waiting[rival] = priority(rival)
    return homes
