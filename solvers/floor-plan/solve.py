"""Places departments one at a time. Whatever the formulas return, the plan is valid.

The formulas see no units: a flow of 1 is a mean department's whole flow, and a distance of 1 is the
mean distance between rooms. Ties go to the department or room listed first.
"""

import math  # noqa: F401 (for the formulas)

TINY = 1e-9  # stands in for 0, so that a formula may divide by any argument


def department_priority(flow_to_placed, flow_to_waiting):
    """Priority of a department as the next to be given a room. The highest is chosen.

    flow_to_placed: its flow to the departments that have a room, from 0 to about 1.
    flow_to_waiting: its flow to the departments that have none yet, from 0 to about 1.
    """
    # rsi:begin department_priority
    return 0
    # rsi:end


def room_cost(carrying_cost, distance_to_free, flow_to_waiting):
    """Weighted cost of giving the department this room. The lowest is chosen.

    carrying_cost: flow times distance, summed over the departments that have a room.
    distance_to_free: the mean distance from this room to the free rooms, about 1 on average.
    flow_to_waiting: the department's flow to those that have no room yet, from 0 to about 1.
    """
    # rsi:begin room_cost
    return carrying_cost
    # rsi:end


def solve(instance):
    size = len(instance["flows"])
    flows = in_units(instance["flows"], size)
    distances = in_units(instance["distances"], size * size)
    waiting, free, room_of = list(range(size)), list(range(size)), {}

    def flow(department, others):
        return sum(flows[department][other] for other in others) or TINY

    def cost(department, room):
        carrying = sum(flows[department][d] * distances[room][r] for d, r in room_of.items())
        to_free = sum(distances[room][other] for other in free) / len(free)
        return room_cost(carrying or TINY, to_free or TINY, flow(department, waiting))

    while waiting:
        department = max(
            waiting, key=lambda d: department_priority(flow(d, room_of), flow(d, waiting))
        )
        room_of[department] = min(free, key=lambda room: cost(department, room))
        waiting.remove(department)
        free.remove(room_of[department])
    return [room_of[department] for department in range(size)]


def in_units(matrix, total):
    """The matrix, scaled so that its entries add up to the total."""
    unit = sum(map(sum, matrix)) / total or 1
    return [[entry / unit for entry in row] for row in matrix]
