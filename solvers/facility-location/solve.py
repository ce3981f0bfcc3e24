"""Opens sites one at a time, while any lowers the total. Whatever the formula returns, it is valid.

The formula sees no units: a cost of 1 is the mean cost of opening a site. Ties go to the site
listed first.
"""

import math  # noqa: F401 (for the formula)

TINY = 1e-9  # stands in for 0, so that the formula may divide by any argument


def site_priority(opening_cost, saving, customers_won):
    """Priority of a site as the next to open. The highest is chosen, and a low total is best.

    opening_cost: the cost of opening the site, about 1 on average.
    saving: how far the cost of serving the customers would fall.
    customers_won: the share of the customers that would move to the site, from 0 to 1.
    """
    # rsi:begin site_priority
    return -opening_cost
    # rsi:end


def solve(instance):
    opening, service = instance["opening_costs"], instance["service_costs"]
    unit = sum(opening) / len(opening) or 1
    paid = [max(offers) for offers in zip(*service, strict=True)]  # the worst, until a site opens
    opened = []
    while True:
        priorities = {}
        for site, offers in enumerate(service):
            cuts = [now - offer for now, offer in zip(paid, offers, strict=True) if offer < now]
            if sum(cuts) > opening[site] or not opened:
                measures = opening[site] / unit, sum(cuts) / unit, len(cuts) / len(paid)
                priorities[site] = site_priority(*(measure or TINY for measure in measures))
        if not priorities:
            return opened
        opened.append(max(priorities, key=priorities.get))
        paid = list(map(min, paid, service[opened[-1]]))
