"""The working line's stored practice runs, which are all that a proposer's evidence rests on."""

import json
import math
import random
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import JsonValue

from rsi.loop.desk import Desk
from rsi.loop.evidence.diagnosis import SHOWN, Diagnosis, causes, diagnose
from rsi.loop.scorer import Scorer
from rsi.stats.plan import Job
from rsi.stats.rule import MANY_TASKS
from rsi.store.runs import Purpose, StoredRun
from rsi.tasks.builtin.registry import BUILT_IN
from rsi.text import one_line
from rsi.trees.tree import Tree

FEWEST = 24  # a failure of one run in four then shows 999 times in 1,000
MOST = 400
SHARE = 1 / 8  # of the practice runs left, the most that a top-up may take
ROUND_SHARE = 1 / 20  # of the round's runs so far, the most for top-ups that could be borrowed
EXAMPLE_CHARS = 1500
EXAMPLE_ITEMS = 6


@dataclass
class Surveyed:
    """What a round's surveys have cost, and the runs of the latest."""

    spent: int = 0
    runs: list[StoredRun] = field(default_factory=list)


class Survey:
    def __init__(self, desk: Desk, scorer: Scorer, line: Tree, so_far: Surveyed) -> None:
        self._desk, self._scorer, self.line, self._so_far = desk, scorer, line, so_far
        self.tasks = desk.setup.suite.names("practice")

    @cached_property
    def runs(self) -> list[StoredRun]:
        """Newest first. Only a line that practice has hardly run yet costs any."""
        desk, so_far, practised = self._desk, self._so_far, set(self.tasks)
        stored = desk.ledger.runs.practised(self.line.id, desk.round.conditions, MOST)
        stored = [run for run in stored if run.task in practised]
        missing = self._missing(stored)
        dear = so_far.spent + len(missing) > ROUND_SHARE * desk.allowance.runs
        if missing and dear and so_far.runs:
            stored, borrowed = self._borrow(stored)
            if borrowed is not None:
                return stored + borrowed
            missing = self._missing(stored)
        so_far.runs = self._run(missing) + stored
        return so_far.runs

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        tasks = self._desk.setup.settings.tasks
        borrowed = any(run.tree != self.line.id for run in self.runs)
        return diagnose(self.runs, 1.0 if tasks.suite in BUILT_IN else None, borrowed)

    def some_tasks(self, count: int, purpose: str) -> list[str]:
        """All the tasks, or this many at random where they are too many to run."""
        if len(self.tasks) <= max(count, MANY_TASKS):
            return self.tasks
        return random.Random(self._desk.seed(purpose)).sample(self.tasks, count)

    def instance(self, task: str, seed: int) -> JsonValue:
        return self._scorer.instances.draw(task, seed, False).instance

    def abridged(self, task: str, seed: int) -> str:
        return one_line(json.dumps(_abridged(self.instance(task, seed))), EXAMPLE_CHARS)

    def _borrow(self, stored: list[StoredRun]) -> tuple[list[StoredRun], list[StoredRun] | None]:
        """The line's own runs, and the last survey's unless they show a failure that is mended."""
        last, met = self._so_far.runs, {(run.task, run.seed) for run in stored}
        failures = [(cause.example.task, cause.example.seed) for cause in causes(last)[:SHOWN]]
        own = self._run([Job(self.line, *each) for each in failures if each not in met]) + stored
        mended = any(not run.failed for run in own if (run.task, run.seed) in failures)
        return own, None if mended else [run for run in last if run.tree != self.line.id]

    def _run(self, jobs: list[Job[Tree]]) -> list[StoredRun]:
        self._so_far.spent += len(jobs)
        return self._scorer.run(Purpose.PROBE, jobs)

    def _missing(self, stored: list[StoredRun]) -> list[Job[Tree]]:
        have = Counter(task for task, _ in {(run.task, run.seed) for run in stored})
        tasks = self.some_tasks(FEWEST // 2, "survey")
        jobs = [
            Job(self.line, task, self._desk.seed(f"survey {self.line.id} {task} {turn}"))
            for turn in range(max(2, math.ceil(FEWEST / len(tasks))))
            for task in tasks
            if turn >= have[task]
        ]
        return jobs[: int(SHARE * self._desk.allowance.practice_left())]


def _abridged(value: object) -> object:
    """Long lists cut short, so that every key of an instance is seen."""
    if isinstance(value, dict):
        return {key: _abridged(inner) for key, inner in value.items()}
    if isinstance(value, list):
        rest = [f"... {len(value) - EXAMPLE_ITEMS} more"] if len(value) > EXAMPLE_ITEMS else []
        return [*map(_abridged, value[:EXAMPLE_ITEMS]), *rest]
    return value
