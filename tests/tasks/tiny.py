"""Random instances that are small enough to try every answer, and rich in ties and zeros."""

import random
from itertools import combinations


class _Dice(random.Random):
    def row(self, size, least=0, most=6):
        return [self.randint(least, most) for _ in range(size)]

    def table(self, rows, columns, least=0, most=6):
        return [self.row(columns, least, most) for _ in range(rows)]

    def square(self, size, symmetric):
        matrix = [[0] * size for _ in range(size)]
        for a, b in combinations(range(size), 2):
            there, back = self.row(2)
            matrix[a][b], matrix[b][a] = there, there if symmetric else back
        return matrix

    def edges(self, size):
        return [list(pair) for pair in combinations(range(size), 2) if self.random() < 0.5]


TINY = {
    "bookings": lambda d, n: {"requests": [[s, s + t, fee] for s, t, fee in d.table(n, 3, 1)]},
    "changeover": lambda d, n: {"costs": d.square(n, symmetric=False)},
    "due-dates": lambda d, n: {"jobs": d.table(n, 3, 1)},
    "facility-location": lambda d, n: {"opening_costs": d.row(n), "service_costs": d.table(n, 3)},
    "floor-plan": lambda d, n: {"flows": d.square(n, True), "distances": d.square(n, True)},
    "flow-shop": lambda d, n: {"durations": d.table(n, 3)},
    "independent-set": lambda d, n: {"weights": d.row(n, 1), "edges": d.edges(n)},
    "job-shop": lambda d, n: {
        "jobs": [[[d.randrange(2), time] for time in d.row(size, 1, 2)] for size in (2, 1)][:n]
    },
    "knapsack": lambda d, n: {"capacity": 9, "items": d.table(n, 2, 1)},
    "load-balance": lambda d, n: {"machines": 2, "durations": d.row(n, 1)},
    "log-dictionary": lambda d, n: {
        "lines": d.choices(["aa aa ", "aa b aa", ""], k=n + 1),
        "max_phrases": d.randint(1, 2),
    },
    "max-cut": lambda d, n: {"nodes": n, "edges": [e + d.row(1, -2) for e in d.edges(n)]},
    "portfolio": lambda d, n: {"budgets": [7, 9], "values": d.row(n, 1), "needs": d.table(n, 2)},
    "register-spill": lambda d, n: {
        "registers": 2,
        "register_cost": 2,
        "spill_costs": d.row(n),
        "conflicts": d.edges(n),
    },
    "set-cover": lambda d, n: {
        "elements": n,
        "sets": [sorted({s, *d.row(2, 0, n - 1)}) for s in range(n)],
        "costs": d.row(n, 1),
    },
    "tour": lambda d, n: {
        "coordinates": None if n % 2 else d.table(n, 2),
        "distances": d.square(n, symmetric=True) if n % 2 else None,
    },
}


def tiny_instance(name, seed):
    """Seeds 0 to 4 give sizes 5 down to 1."""
    return TINY[name](_Dice(seed), 5 - seed % 5)
