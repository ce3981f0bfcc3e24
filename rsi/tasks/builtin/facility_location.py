"""Uncapacitated facility location."""

import math
import random
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, subset
from rsi.tasks.builtin.search import local_search
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Choose the sites at which to open warehouses. Each customer is served from the open site that is
cheapest for it. Make the total cost of opening and serving small.

The instance is an object. Sites and customers are counted from 0.
- "opening_costs": the cost of opening each site, an integer.
- "service_costs": a matrix of integers; service_costs[s][c] is the cost of serving customer c from
  site s. A site can serve any number of customers.

The answer is a non-empty list of different sites to open, in any order, such as [4, 0, 7].

The score is linear in the total cost: 0 at that of opening site 0 and then each site in turn that
lowers the total, or worse, and 1 at that of a 1,000-step local search from there that opens, closes
and swaps sites. Lower costs score above 1, invalid answers 0.
"""

SITES, CUSTOMERS = 40, 40
STEPS = 1000


class Instance(TypedDict):
    opening_costs: list[int]
    service_costs: list[list[int]]


def generate(seed: int) -> Instance:
    """Each lane has a freight rate of its own, so the nearest site is often not the cheapest."""
    rng = random.Random(seed)
    places = [(rng.randrange(100), rng.randrange(100)) for _ in range(SITES + CUSTOMERS)]
    return {
        "opening_costs": [rng.randint(60, 180) for _ in range(SITES)],
        "service_costs": [
            [int((10 + math.dist(site, c)) * rng.uniform(0.3, 3)) for c in places[SITES:]]
            for site in places[:SITES]
        ],
    }


def objective(instance: Instance, answer: object) -> int:
    if not (sites := subset(answer, len(instance["opening_costs"]), "site")):
        raise Invalid("no site is open")
    return _cost(instance, sites)


def baseline(instance: Instance) -> list[int]:
    sites = [0]
    for site in range(1, len(instance["opening_costs"])):
        if _cost(instance, [*sites, site]) < _cost(instance, sites):
            sites.append(site)
    return sites


def reference(instance: Instance) -> list[int]:
    def change(sites: list[int], rng: random.Random) -> list[int]:
        closed = rng.sample(sites, rng.randint(0, 1))
        opened = rng.sample(range(len(instance["opening_costs"])), rng.randint(not closed, 1))
        return sorted(set(sites).difference(closed).union(opened)) or sites

    return local_search(baseline(instance), change, lambda sites: _cost(instance, sites), STEPS)


def _cost(instance: Instance, sites: list[int]) -> int:
    offers = zip(*(instance["service_costs"][site] for site in sites), strict=True)
    return sum(instance["opening_costs"][site] for site in sites) + sum(map(min, offers))


TASK = Task("facility-location", STATEMENT, generate, grader(objective, baseline, reference))
