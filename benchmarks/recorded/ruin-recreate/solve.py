"""Routes vans by ruin and recreate: take some customers out, put them back, keep what is shorter.

It is randomised and gets few steps, so its score is noisy and each marked choice matters a little.
"""

import math
import random

STEPS = 12


def first_priority(reach, load, angle):
    # rsi:begin first_priority
    return random.random()
    # rsi:end


def removed(progress, customers):
    # rsi:begin removed
    return 3
    # rsi:end


def centre_priority(reach, load, detour, route_load):
    # rsi:begin centre_priority
    return random.random()
    # rsi:end


def remoteness(distance, same_route, load_gap):
    # rsi:begin remoteness
    return random.random()
    # rsi:end


def return_priority(reach, load):
    # rsi:begin return_priority
    return random.random()
    # rsi:end


def insertion_cost(detour, to_before, to_after):
    # rsi:begin insertion_cost
    return to_before
    # rsi:end


def blur():
    # rsi:begin blur
    return random.uniform(0, 0.3)
    # rsi:end


def room_cost(room_after, stops):
    # rsi:begin room_cost
    return 0
    # rsi:end


def new_route_cost(reach, load):
    # rsi:begin new_route_cost
    return 3 * reach
    # rsi:end


def skips_route(room):
    # rsi:begin skips_route
    return random.random() < 0.1
    # rsi:end


def tolerance(progress):
    # rsi:begin tolerance
    return 0.05
    # rsi:end


def returns_best():
    # rsi:begin returns_best
    return False
    # rsi:end


def longest_reversal(stops):
    # rsi:begin longest_reversal
    return 0
    # rsi:end


def solve(instance):
    customers = range(1, len(instance["demands"]))
    unit = sum(instance["distances"][0]) / len(customers)
    distance = [[length / unit for length in row] for row in instance["distances"]]
    load = [demand / instance["capacity"] for demand in instance["demands"]]
    (x0, y0), reach = instance["coordinates"][0], distance[0]
    angle = [math.atan2(y - y0, x - x0) for x, y in instance["coordinates"]]

    def legs(route):
        return zip([0, *route], [*route, 0], strict=True)

    def length(routes):
        return sum(distance[a][b] for route in routes for a, b in legs(route))

    def insert(routes, c):
        best = new_route_cost(reach[c], load[c]), None, 0
        for route in routes:
            room = 1 - 1e-9 - sum(load[stop] for stop in route)
            if load[c] > room or skips_route(room):
                continue
            extra = room_cost(room - load[c], len(route)) + blur()
            for at, (a, b) in enumerate(legs(route)):
                there, on = distance[a][c], distance[c][b]
                cost = extra + insertion_cost(there + on - distance[a][b], there, on)
                if cost < best[0]:
                    best = cost, route, at
        if best[1] is None:
            routes.append([c])
        else:
            best[1].insert(best[2], c)

    def ruin(routes, progress):
        home, priority = {}, {}
        for route in routes:
            full = sum(load[stop] for stop in route)
            for a, c, b in zip([0, *route], route, [*route[1:], 0], strict=False):
                detour = distance[a][c] + distance[c][b] - distance[a][b]
                home[c], priority[c] = route, centre_priority(reach[c], load[c], detour, full)
        m = max(priority, key=priority.get)
        near = sorted(
            customers,
            key=lambda c: remoteness(distance[m][c], home[c] is home[m], abs(load[c] - load[m])),
        )
        return near[: removed(progress, len(customers))]

    def untangle(route):
        path = [0, *route, 0]
        for i in range(1, len(path) - 2):
            for j in range(i + 1, min(i + longest_reversal(len(route)), len(path) - 1)):
                a, b, c, d = path[i - 1], path[i], path[j], path[j + 1]
                if distance[a][c] + distance[b][d] < distance[a][b] + distance[c][d]:
                    path[i : j + 1] = reversed(path[i : j + 1])
        return path[1:-1]

    current = []
    for c in sorted(customers, key=lambda c: -first_priority(reach[c], load[c], angle[c])):
        insert(current, c)
    best = current
    for step in range(STEPS):
        out = ruin(current, step / STEPS)
        trial = [kept for route in current if (kept := [c for c in route if c not in out])]
        for c in sorted(out, key=lambda c: -return_priority(reach[c], load[c])):
            insert(trial, c)
        if length(trial) < length(current) * (1 + tolerance(step / STEPS)):
            current = trial
            best = min(best, current, key=length)
    return [untangle(route) for route in (best if returns_best() else current)]
