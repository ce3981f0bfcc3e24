"""Grows a tour by inserting one city at a time. Whatever the formulas return, the tour is valid.

The formulas see no units: a distance of 1 is the mean distance from city 0. Ties go to the city
listed first.
"""

import math

TINY = 1e-9  # stands in for 0, so that a formula may divide by any argument


def city_priority(distance_to_tour, mean_distance_to_tour):
    """Priority of a city as the next to join the tour. The highest is chosen.

    distance_to_tour: how far the city is from the nearest city already on the tour.
    mean_distance_to_tour: how far it is from the cities on the tour, on average.
    """
    # rsi:begin city_priority
    return 0
    # rsi:end


def insertion_cost(distance_before, distance_after, leg):
    """Cost of visiting the new city between two neighbours on the tour. The lowest is chosen.

    distance_before: how far the new city is from the neighbour that would come before it.
    distance_after: how far it is from the neighbour that would come after it.
    leg: how far the two neighbours are from each other.
    """
    # rsi:begin insertion_cost
    return distance_before + distance_after - leg
    # rsi:end


def solve(instance):
    points, matrix = instance["coordinates"], instance["distances"]

    def lengths_from(city):
        return [math.dist(points[city], point) for point in points] if points else matrix[city]

    first = lengths_from(0)
    unit = sum(first) / len(first) or 1
    nearest = [length / unit or TINY for length in first]
    total = nearest.copy()
    tour, legs = [0], [TINY]  # legs[i] ends at tour[i]
    waiting = list(range(1, len(first)))
    while waiting:
        city = max(waiting, key=lambda c: city_priority(nearest[c], total[c] / len(tour)))
        waiting.remove(city)
        away = [length / unit or TINY for length in lengths_from(city)]
        costs = [insertion_cost(away[tour[i - 1]], away[c], legs[i]) for i, c in enumerate(tour)]
        at = min(range(len(tour)), key=costs.__getitem__)
        legs[at : at + 1] = away[tour[at - 1]], away[tour[at]]
        tour.insert(at, city)
        for other in waiting:
            nearest[other] = min(nearest[other], away[other])
            total[other] += away[other]
    return tour
