"""Books one operation at a time. Whatever the formula returns, the schedule is valid.

As in Giffler and Thompson's method, it finds the operation that could end first, and chooses among
those that could start on that machine by then. The formula sees no units: a time of 1 is the
mean duration of an operation. Ties go to the job listed first.
"""

import math  # noqa: F401 (for the formula)
from collections import Counter

TINY = 1e-9  # stands in for 0, so that the formula may divide by any argument


def operation_priority(duration, idle_time, waiting_time, work_left, operations_left):
    """Priority of an operation as the next on its machine. The highest is chosen.

    duration: how long the operation takes, about 1 on average.
    idle_time: how long the machine would stand idle before the operation starts.
    waiting_time: how long the job would have waited for the machine.
    work_left: the total duration of the job's remaining operations, this one included.
    operations_left: how many operations the job has left, this one included.
    """
    # rsi:begin operation_priority
    return waiting_time - idle_time
    # rsi:end


def solve(instance):
    jobs = instance["jobs"]
    work = {job: sum(duration for _, duration in ops) for job, ops in enumerate(jobs)}
    unit = sum(work.values()) / sum(map(len, jobs)) or 1
    starts, job_free, machine_free = [[] for _ in jobs], Counter(), Counter()

    def next_operation(job):
        machine, duration = jobs[job][len(starts[job])]
        start = max(job_free[job], machine_free[machine])
        return start + duration, start, machine

    def priority(job):
        end, start, machine = next_operation(job)
        times = end - start, start - machine_free[machine], start - job_free[job], work[job]
        left = len(jobs[job]) - len(starts[job])
        return operation_priority(*(time / unit or TINY for time in times), left)

    while work:
        ready = {job: next_operation(job) for job in work}
        first_end, _, machine = min(ready.values())
        rivals = [j for j, (_, start, m) in ready.items() if m == machine and start <= first_end]
        job = max(rivals, key=priority)
        end, start, _ = ready[job]
        starts[job].append(start)
        job_free[job] = machine_free[machine] = end
        work[job] -= end - start
        if len(starts[job]) == len(jobs[job]):
            del work[job]
    return starts
