"""Builds routes one customer at a time. Whatever the formulas return, the routes are valid.

The formulas see no units, so they carry over to maps and vans of any size: a distance of 1 is the
mean distance from the depot, and a load of 1 is a full van. Ties go to the customer listed first.
"""

import math  # noqa: F401 (for the formulas)

TINY = 1e-9  # stands in for 0, so that a formula may divide by any argument


def start_priority(distance_from_depot, demand):
    """Priority of a customer as the first stop of a new route. The highest is chosen.

    distance_from_depot: how far the customer is from the depot, about 1 on average.
    demand: the share of a van that the customer needs, from 0 to 1.
    """
    # rsi:begin start_priority
    return 0
    # rsi:end


def next_stop_cost(distance_from_van, distance_from_depot, demand, room_left):
    """Weighted cost of driving to this customer next. A good next stop has a low cost.

    distance_from_van: how far the van must drive to reach the customer.
    distance_from_depot: how far the customer is from the depot, about 1 on average.
    demand: the share of a van that the customer needs, from 0 to 1.
    room_left: the share of the van that is still free, from 0 to 1.
    """
    # rsi:begin next_stop_cost
    return 0
    # rsi:end


def should_go_home(distance_to_next, distance_to_depot, room_left):
    """True to end the route now, though the next customer would fit. False to drive on.

    distance_to_next: how far the van is from the next customer.
    distance_to_depot: how far the van is from the depot, about 1 on average.
    room_left: the share of the van that is still free, from 0 to 1.
    """
    # rsi:begin should_go_home
    return False
    # rsi:end


def solve(instance):
    capacity, demands = instance["capacity"], instance["demands"]
    waiting = list(range(1, len(demands)))
    unit = sum(instance["distances"][0][1:]) / len(waiting) or 1
    distance = [[length / unit or TINY for length in row] for row in instance["distances"]]
    share = [demand / capacity or TINY for demand in demands]

    def next_stop(here, room):
        free = room / capacity or TINY
        best = min(
            (c for c in waiting if demands[c] <= room),
            key=lambda c: next_stop_cost(distance[here][c], distance[0][c], share[c], free),
            default=None,
        )
        if best is None or should_go_home(distance[here][best], distance[here][0], free):
            return None
        return best

    routes = []
    while waiting:
        route, room = [], capacity
        stop = max(waiting, key=lambda c: start_priority(distance[0][c], share[c]))
        while stop is not None:
            route.append(stop)
            waiting.remove(stop)
            room -= demands[stop]
            stop = next_stop(stop, room)
        routes.append(route)
    return routes
