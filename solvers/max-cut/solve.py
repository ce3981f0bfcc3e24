"""Places nodes one at a time, each on its better side. Whatever the formula returns, it is valid.

The formula sees no units: a weight of 1 is that of all the edges of a mean node. Ties go to the
node listed first.
"""

import math  # noqa: F401 (for the formula)

TINY = 1e-9  # stands in for 0, so that the formula may divide by any argument


def node_priority(weight_cut, weight_lost, weight_waiting):
    """Priority of a node as the next to be placed. The highest is chosen, and a heavy cut is best.

    weight_cut: the weight of its edges to placed nodes that its better side would cut.
    weight_lost: the weight of its edges to placed nodes that would stay uncut.
    weight_waiting: the weight of its edges to nodes that are not placed yet.
    """
    # rsi:begin node_priority
    return weight_cut + weight_lost
    # rsi:end


def solve(instance):
    nodes = range(instance["nodes"])
    unit = 2 * sum(abs(weight) for _, _, weight in instance["edges"]) / len(nodes) or 1
    edges = [[] for _ in nodes]
    for a, b, weight in instance["edges"]:
        edges[a].append((b, weight))
        edges[b].append((a, weight))
    whole = [sum(weight for _, weight in edges[node]) for node in nodes]
    to_side = [[0, 0] for _ in nodes]

    def priority(node):
        weights = max(to_side[node]), min(to_side[node]), whole[node] - sum(to_side[node])
        return node_priority(*(weight / unit or TINY for weight in weights))

    sides, waiting = [0] * len(nodes), {node: priority(node) for node in nodes}
    while waiting:
        node = max(waiting, key=waiting.get)
        del waiting[node]
        sides[node] = int(to_side[node][0] > to_side[node][1])
        for other, weight in edges[node]:
            if other in waiting:
                to_side[other][sides[node]] += weight
                waiting[other] = priority(other)
    return sides
