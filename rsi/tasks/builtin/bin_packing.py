"""Online bin packing."""

import random
from typing import TypedDict

from rsi.tasks.builtin.grading import partition, scaled
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Items arrive one at a time. Put each in a bin for good, without looking at the items that follow
it. Use few bins.

The instance is an object.
- "capacity": the size of every bin, an integer.
- "items": the items' sizes in order of arrival, integers from 1 to the capacity.

The answer is a list of bins, such as [[0, 2], [1]]. A bin is a non-empty list of positions in
"items", counted from 0. Each item is in exactly one bin, and a bin's sizes add up to at most the
capacity.

The score is linear in the number of bins: 0 at what Next Fit uses (one open bin, closed when an
item does not fit), or worse, and 1 at the total size over the capacity, rounded up, which no
packing can beat. Invalid answers score 0.
"""

ITEMS = 500


class Instance(TypedDict):
    capacity: int
    items: list[int]


def generate(seed: int) -> Instance:
    """Sizes from one of the field's two usual families: uniform, or Weibull."""
    rng = random.Random(seed)
    if rng.random() < 0.5:
        return {"capacity": 150, "items": [rng.randint(20, 100) for _ in range(ITEMS)]}
    sizes = (round(rng.weibullvariate(45, 3)) for _ in range(ITEMS))
    return {"capacity": 100, "items": [min(max(size, 1), 100) for size in sizes]}


def grade(instance: Instance, answer: object) -> float:
    return scaled(objective(instance, answer), _next_fit_bins(instance), lower_bound(instance))


def objective(instance: Instance, answer: object) -> int:
    """The number of bins in a valid answer."""
    sizes, capacity = instance["items"], instance["capacity"]
    bins = partition(answer, range(len(sizes)), "bin", "item")
    for place, items in enumerate(bins, 1):
        if (load := sum(sizes[item] for item in items)) > capacity:
            raise Invalid(f"bin {place} is filled to {load / capacity:.6g} times its capacity")
    return len(bins)


def lower_bound(instance: Instance) -> int:
    return -(-sum(instance["items"]) // instance["capacity"])


def _next_fit_bins(instance: Instance) -> int:
    bins = room = 0
    for size in instance["items"]:
        if size > room:
            bins, room = bins + 1, instance["capacity"]
        room -= size
    return bins


TASK = Task("bin-packing", STATEMENT, generate, grade)
