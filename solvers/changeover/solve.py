"""Links products into chains until one is left. Whatever the formula returns, the cycle is valid.

The formula sees no units: a cost of 1 is the mean cost of a changeover. Ties go to the products
listed first.
"""

import math  # noqa: F401 (for the formula)
from itertools import permutations

TINY = 1e-9  # stands in for 0, so that the formula may divide by any argument


def link_cost(cost, cheapest_out, cheapest_in, mean_out, mean_in):
    """Weighted cost of making one product straight after another. The lowest is linked first.

    cost: the cost of this changeover, about 1 on average.
    cheapest_out: the cost of the cheapest changeover from the earlier product.
    cheapest_in: the cost of the cheapest changeover to the later product.
    mean_out: the mean cost of the changeovers from the earlier product.
    mean_in: the mean cost of the changeovers to the later product.
    """
    # rsi:begin link_cost
    return cost - mean_out
    # rsi:end


def solve(instance):
    products = range(len(instance["costs"]))
    if len(products) == 1:
        return [0]
    links = list(permutations(products, 2))
    unit = sum(map(sum, instance["costs"])) / len(links) or 1
    costs = [[cost / unit or TINY for cost in row] for row in instance["costs"]]
    least_out, mean_out = least_and_mean(costs)
    least_in, mean_in = least_and_mean(zip(*costs, strict=True))

    def weighted(link):
        a, b = link
        return link_cost(costs[a][b], least_out[a], least_in[b], mean_out[a], mean_in[b])

    starting_at = {product: [product] for product in products}
    ending_at = starting_at.copy()
    for a, b in sorted(links, key=weighted):
        if a in ending_at and b in starting_at and ending_at[a] is not starting_at[b]:
            chain = ending_at.pop(a) + starting_at.pop(b)
            starting_at[chain[0]] = ending_at[chain[-1]] = chain
    [cycle] = starting_at.values()
    return cycle


def least_and_mean(rows):
    others = [row[:product] + row[product + 1 :] for product, row in enumerate(rows)]
    return [min(row) for row in others], [sum(row) / len(row) for row in others]
