"""Weighted interval scheduling."""

import random
from itertools import pairwise
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, subset
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Accept requests to hire one hall, no two of them overlapping. Make the total of their fees large.

The instance is an object. Requests are counted from 0.
- "requests": for each request, a triple of integers [start, end, fee], with start before end.

The answer is a list of different requests, in any order, such as [4, 0, 7]. One may start just as
another ends.

The score is linear in the total of the fees: 0 at that of accepting each request in turn that
overlaps none already accepted, or worse, and 1 at the best possible. Invalid answers score 0.
"""

REQUESTS = 60


class Instance(TypedDict):
    requests: list[list[int]]


def generate(seed: int) -> Instance:
    rng = random.Random(seed)
    spans = [(rng.randrange(300), rng.randint(5, 40)) for _ in range(REQUESTS)]
    return {"requests": [[start, start + n, rng.randint(n, 4 * n)] for start, n in spans]}


def objective(instance: Instance, answer: object) -> int:
    requests = instance["requests"]
    accepted = subset(answer, len(requests), "request")
    for a, b in pairwise(sorted(accepted, key=requests.__getitem__)):
        if requests[b][0] < requests[a][1]:
            raise Invalid(f"requests {a} and {b} overlap")
    return sum(requests[request][2] for request in accepted)


def baseline(instance: Instance) -> list[int]:
    requests, accepted = instance["requests"], list[int]()
    for request, (start, end, _) in enumerate(requests):
        if all(end <= requests[other][0] or requests[other][1] <= start for other in accepted):
            accepted.append(request)
    return accepted


def reference(instance: Instance) -> list[int]:
    requests = instance["requests"]
    best: dict[int, tuple[int, list[int]]] = {}  # of the choices that end with each request
    for request in sorted(range(len(requests)), key=requests.__getitem__):
        start, _, fee = requests[request]
        earlier = (best[other] for other in best if requests[other][1] <= start)
        fees, accepted = max(earlier, default=(0, []))
        best[request] = fees + fee, [*accepted, request]
    return max(best.values())[1]


TASK = Task("bookings", STATEMENT, generate, grader(objective, baseline, reference, "max"))
