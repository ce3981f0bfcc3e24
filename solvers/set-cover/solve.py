"""Takes sets one at a time, then drops any that the others make needless.

Whatever the formula returns, the cover is valid. A cost of 1 is the mean cost of a set. Ties go to
the set listed first.
"""

import math  # noqa: F401 (for the formula)
from collections import Counter


def set_priority(cost, newly_covered, rarity):
    """Priority of a set as the next to be taken. The highest is chosen, and a cheap cover is best.

    cost: the cost of the set, about 1 on average.
    newly_covered: how many uncovered elements it holds, 1 or more.
    rarity: how few sets hold those elements, about 1 on average. Higher is rarer.
    """
    # rsi:begin set_priority
    return -cost
    # rsi:end


def solve(instance):
    sets, costs = instance["sets"], instance["costs"]
    holders = Counter(element for members in sets for element in members)
    unit, usual = sum(costs) / len(costs), holders.total() / len(holders)
    useful = {s: set(members) for s, members in enumerate(sets) if members}

    def priority(s):
        rarity = sum(usual / holders[element] for element in useful[s]) / len(useful[s])
        return set_priority(costs[s] / unit, len(useful[s]), rarity)

    chosen = []
    while useful:
        chosen.append(max(useful, key=priority))
        covered = useful[chosen[-1]]
        useful = {s: rest for s, members in useful.items() if (rest := members - covered)}

    covers = Counter(element for s in chosen for element in sets[s])
    for s in sorted(chosen, key=lambda s: -costs[s]):
        if all(covers[element] > 1 for element in sets[s]):
            covers.subtract(sets[s])
            chosen.remove(s)
    return chosen
