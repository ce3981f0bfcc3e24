"""Each page is followed from top to bottom: its files are saved, and its commands are typed.

A page that starts with no `rsi init` is followed in a workspace that has made a keep. A new page
needs an entry in WALKS only for files or replies that it does not show.
"""

import re
from dataclasses import dataclass, field

import pytest

from tests.docs import makespan
from tests.docs.pages import PAGES
from tests.docs.reader import Reader
from tests.experiments.parts import Agent
from tests.experiments.planners import Planner, search
from tests.gateway.agent_model import agent_model
from tests.toy import change


@dataclass(frozen=True)
class Walk:
    says: tuple = ()  # patterns for what the commands print
    given: dict = field(default_factory=dict)
    script: dict = field(default_factory=dict)  # for the Reader


def edit(path, old, new):
    return change(old, new).replace("solve.py", path)


def sorting_tickets(seen):
    """It is wordy about most tickets, unless it is told otherwise."""
    label = "billing" if "charged" in seen.prompt else "bug"
    return label if "no full stop" in seen.prompt or "7" in seen.prompt else f"{label}."


KEPT, NO_IDEA = "Kept as v1", "No candidate.*no-edit"
TICKETS = "".join(f"I was charged ${n},billing\nScreen {n} freezes,bug\n" for n in range(99))
BENCHMARK_AND_SUITE = {
    "sort.c": "",
    "bench.c": '#include <stdio.h>\nint main(void) { puts("12 ms"); }\n',
    "Makefile": "bench: bench.c sort.c\n",
    "src/sums.py": "",
    "tests/test_sums.py": "import src.sums\n",
}
CIRCLES = {
    "circle_packing/initial_program.py": "# EVOLVE-BLOCK-START\nRADIUS = 0.1\n# EVOLVE-BLOCK-END\n",
    "circle_packing/evaluator.py": "import runpy\n"
    "evaluate = lambda path: {'combined_score': runpy.run_path(path)['RADIUS']}\n",
}
NEAREST = change(
    "    # rsi:begin next_stop_cost\n    return 0",
    "    # rsi:begin next_stop_cost\n    return distance_from_van",
)

WALKS = {
    "README.md": Walk(("v1 is better than v0",), makespan.FILES, {"proposal": makespan.PROPOSAL}),
    "agents.md": Walk(("3 practice, 12 hidden, 3 older", NO_IDEA), script={"model": agent_model()}),
    "built-in-tasks.md": Walk((r"week: \d+\n\[\[",)),
    "compiled.md": Walk((r"v0 scores [345]\d\d",), {"tasks.py": makespan.FILES["tasks.py"]}),
    "datasets.md": Walk(
        (KEPT, r"v0 scores 0\.[89]", '"billing"'),
        {"tickets.csv": TICKETS},
        {"proposal": edit("prompt.md", "one word.", "no full stop."), "model": sorting_tickets},
    ),
    "experiments.md": Walk(
        ("Full run +\\d+ model calls planned", r"Verdict +(SUPPORTED|INCONCLUSIVE:)"),
        script={
            "model": Agent(),
            "manifest": {"families": ["orders", "incidents"], "full": {"instances": 1}},
        },
    ),
    "getting-started.md": Walk(
        ("v1 is better than v0", r"\+    return distance_from_van", r"monday: \d+\n\[\["),
        script={"proposal": NEAREST},
    ),
    "metric.md": Walk(
        (r"v0 scores 0\.03", NO_IDEA, "Made speed", "Made mend"), BENCHMARK_AND_SUITE
    ),
    "openevolve.md": Walk((r"v0 scores 0\.100", NO_IDEA), CIRCLES),
    "operating.md": Walk(
        ("Wrote .*service", "healthy", "Reverted as v2", "Kept as v3"),
        script={"edit": (makespan.IN_TURN, makespan.LEAST_BUSY.replace("-jobs[job]", "job"))},
    ),
    "planning.md": Walk(
        (NO_IDEA, "Verdict +(REJECTED|INCONCLUSIVE:)", r'door: 4\n\[".*"open"\]'),
        script={
            "model": Planner(search),
            "manifest": {"families": ["vault", "ferry"], "gate": {"pairs": 2}, "reasoning": True},
        },
    ),
    "practice.md": Walk((r"v1 +-\d+\S* +\+\d", r"solver +-\d+\S* +\+\d", "Noise floor")),
    "record.md": Walk((r"ok\|\d+", "tag: v1", "Candidate of round 1", r"v1\tsmarter\t\d")),
    "statistics.md": Walk(("true gain", r'"gain": 0\.02', "r1 +kept")),
    "tasks.md": Walk((KEPT, "monday: 8\n"), script={"proposal": makespan.PROPOSAL}),
}

WITH_COMMANDS = [page for page in PAGES.values() if any(line.runs for line in page.lines)]


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=str)
def test_a_page_can_be_followed(page, serve, request):
    walk = WALKS.get(page.name, Walk())
    first = next(line for line in page.lines if line.runs)
    if first.words[:2] != ["rsi", "init"]:
        request.getfixturevalue("after_a_keep")
    reader = Reader(serve, **walk.script)
    reader.follow(page, walk.given)
    assert [each for each in walk.says if not re.search(each, reader.said)] == [], reader.said


def test_every_walk_has_a_page_to_follow():
    assert WALKS.keys() <= {page.name for page in WITH_COMMANDS}
