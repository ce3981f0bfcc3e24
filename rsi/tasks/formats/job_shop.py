"""job-shop instances from JSPLIB and JSON files."""

from typing import Any

from rsi.tasks.builtin.job_shop import objective
from rsi.tasks.formats.fields import Amount, Fields, Pair, Some
from rsi.tasks.formats.format import Format
from rsi.tasks.formats.words import AMOUNTS, COUNTS, Words


class _JobShop(Fields):
    jobs: Some[Some[Pair[Amount]]]


def parse_jsplib(text: str) -> list[dict[str, Any]]:
    """The numbers of jobs and machines; then for each job a line of 'machine duration' pairs."""
    words = Words(text, "a JSPLIB file")
    count = words.integer("the number of jobs", COUNTS)
    machines = range(words.integer("the number of machines", COUNTS))
    words.end_line("the numbers of jobs and machines")
    jobs = []
    for job in range(count):
        machine, duration = f"a machine of job {job}", f"a duration of job {job}"
        jobs.append(
            [[words.integer(machine, machines), words.integer(duration, AMOUNTS)] for _ in machines]
        )
        words.end_line(f"the {len(machines)} operations of job {job}")
    words.end(f"{count} jobs")
    return [{"jobs": jobs}]


FORMAT = Format(_JobShop.to_instance, objective, parse_jsplib)
