"""Job-shop scheduling."""

import random
from collections import defaultdict
from itertools import pairwise
from typing import TypedDict

from rsi.tasks.builtin.grading import grader, labels
from rsi.tasks.faults import shown
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Each job is a chain of operations, and each operation needs one machine for a time. A machine does
one operation at a time, without interruption. Schedule them so that the last one ends early.

The instance is an object. Jobs, operations and machines are counted from 0.
- "jobs": for each job, its operations in order, each a pair of integers [machine, duration].

The answer gives each operation's start time, an integer of 0 or more, in one list for each job,
such as [[0, 5], [5, 9]]. An operation starts no earlier than the end of the one before it in its
job. Operations on one machine do not overlap, though one may start just as another ends.

The score is linear in the time at which the last operation ends: 0 at that of booking every job's
first operation, then every job's second, and so on, each after all those booked on its machine, or
worse, and 1 at the best of 40 randomised runs of the most-work-remaining rule. Earlier ends score
above 1, invalid answers 0.
"""

TIMES = range(10**18)
RUNS = 40


class Instance(TypedDict):
    jobs: list[list[list[int]]]


def generate(seed: int) -> Instance:
    """Taillard's family: each job visits every machine, in an order of its own."""
    rng = random.Random(seed)
    routes = [rng.sample(range(8), 8) for _ in range(rng.randint(11, 13))]
    return {"jobs": [[[machine, rng.randint(1, 99)] for machine in route] for route in routes]}


def objective(instance: Instance, answer: object) -> int:
    jobs = instance["jobs"]
    if not isinstance(answer, list) or len(answer) != len(jobs):
        raise Invalid(f"the answer must be {len(jobs)} lists of start times, not {shown(answer)}")
    booked, last_end = defaultdict(list), 0
    for job, operations in enumerate(jobs):
        end = 0
        starts = labels(
            answer[job], len(operations), "operation", TIMES, "start time", f"job {job}"
        )
        for start, (machine, duration) in zip(starts, operations, strict=True):
            if start < end:
                raise Invalid(f"job {job} starts an operation at {start}, but is busy until {end}")
            end = start + duration
            if duration:
                booked[machine].append((start, end, job))
        last_end = max(last_end, end)
    for machine, bookings in booked.items():
        for (_, end, job), (start, _, other) in pairwise(sorted(bookings)):
            if start < end:
                raise Invalid(f"jobs {job} and {other} are both on machine {machine} at {start}")
    return last_end


class _Schedule:
    """Grows by booking a job's next operation after all those on its machine."""

    def __init__(self, instance: Instance) -> None:
        self.jobs = instance["jobs"]
        self.starts: list[list[int]] = [[] for _ in self.jobs]
        self.job_free = [0] * len(self.jobs)
        self.machine_free: dict[int, int] = defaultdict(int)

    def earliest(self, job: int) -> int:
        machine = self.jobs[job][len(self.starts[job])][0]
        return max(self.job_free[job], self.machine_free[machine])

    def book(self, job: int) -> int:
        """Returns the operation's duration."""
        machine, duration = self.jobs[job][len(self.starts[job])]
        self.starts[job].append(start := self.earliest(job))
        self.job_free[job] = self.machine_free[machine] = start + duration
        return duration


def baseline(instance: Instance) -> list[list[int]]:
    schedule, jobs = _Schedule(instance), instance["jobs"]
    for _, job in sorted((step, job) for job, ops in enumerate(jobs) for step in range(len(ops))):
        schedule.book(job)
    return schedule.starts


def reference(instance: Instance) -> list[list[int]]:
    rng = random.Random(0)
    schedules = (_dispatch(instance, rng) for _ in range(RUNS))
    return min(schedules, key=lambda schedule: max(schedule.job_free)).starts


def _dispatch(instance: Instance, rng: random.Random) -> _Schedule:
    """Books what can start first; among those, the job with most work left, give or take."""
    schedule, jobs = _Schedule(instance), instance["jobs"]
    work = {job: sum(duration for _, duration in ops) for job, ops in enumerate(jobs)}
    while work:
        earliest = {job: schedule.earliest(job) for job in work}
        now = min(earliest.values())
        job = max(
            (j for j in work if earliest[j] == now), key=lambda j: work[j] * (1 + rng.random())
        )
        work[job] -= schedule.book(job)
        if len(schedule.starts[job]) == len(jobs[job]):
            del work[job]
    return schedule


TASK = Task("job-shop", STATEMENT, generate, grader(objective, baseline, reference))
