"""Where a solver loses its score, worked out from practice runs that are stored already."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from rsi.propose.prompts import render
from rsi.stats.floor import noise_of
from rsi.store.runs import StoredRun
from rsi.text import one_line

SHOWN = 5
COMPARED = 12  # instances, as the practice tool takes by default
PARTICULARS = re.compile(r"0x[0-9a-f]+|-?\d+(\.\d+)?(e[-+]?\d+)?")
LISTS = re.compile(r"#(, #)+")
LOSSES = {"ok": "weak answers", "invalid": "invalid answers", "timeout": "time-outs"}


@dataclass(frozen=True)
class Cause:
    runs: int
    example: StoredRun


@dataclass(frozen=True)
class Headroom:
    task: str
    score: float
    best: float


@dataclass(frozen=True)
class Diagnosis:
    runs: int
    score: float
    losses: dict[str, float]  # the share of each kind, the largest first
    causes: list[Cause]  # of failures, the commonest first
    headroom: list[Headroom]
    worst: list[StoredRun]  # of the valid runs
    floor: float | None
    borrowed: bool  # some runs are of the line before its latest changes

    @property
    def text(self) -> str:
        return render("diagnosis", it=self, shown=SHOWN, compared=COMPARED, one_line=one_line)


def diagnose(
    runs: Sequence[StoredRun], reference: float | None = None, borrowed: bool = False
) -> Diagnosis | None:
    """`runs` are one solver's, newest first. `reference` is a score known to be within reach.

    Loss is the distance from the best score on the task, and every task weighs the same.
    """
    # A failure that was looked into has been run several times, and is still one instance.
    distinct = {(run.task, run.seed): run for run in reversed(runs)}
    by_task: dict[str, list[StoredRun]] = defaultdict(list)
    for run in distinct.values():
        by_task[run.task].append(run)
    if not by_task:
        return None
    best = _best(by_task, reference)
    means = {task: fmean(run.score for run in own) for task, own in by_task.items()}
    headroom = [Headroom(task, means[task], best[task]) for task in by_task]
    noise = noise_of(((run.task, run.seed, run.outcome) for run in runs), list(by_task))
    valid = [run for run in distinct.values() if not run.failed and run.score < best[run.task]]
    remarked = [run for run in distinct.values() if not run.failed and run.error]
    return Diagnosis(
        runs=len(distinct),
        score=fmean(means.values()),
        losses=_losses(by_task, best),
        causes=causes(distinct.values()),
        headroom=sorted(headroom, key=lambda each: each.score - each.best),
        worst=sorted(remarked or valid, key=lambda run: run.score - best[run.task])[:SHOWN],
        floor=noise.floor(COMPARED) if noise else None,
        borrowed=borrowed,
    )


def _best(by_task: dict[str, list[StoredRun]], reference: float | None) -> dict[str, float]:
    """A task that always fails has shown no score, so it borrows the best of any."""
    known = [] if reference is None else [reference]
    valid = {
        task: [run.score for run in own if not run.failed] + known for task, own in by_task.items()
    }
    overall = max((score for own in valid.values() for score in own), default=-math.inf)
    return {task: max(valid[task] or [overall, own[0].score]) for task, own in by_task.items()}


def _losses(by_task: dict[str, list[StoredRun]], best: dict[str, float]) -> dict[str, float]:
    lost: dict[str, float] = defaultdict(float)
    for task, own in by_task.items():
        for run in own:
            lost[LOSSES.get(run.status, "crashes")] += (best[task] - run.score) / len(own)
    total = sum(lost.values())
    ranked = sorted(lost.items(), key=lambda item: -item[1])
    return {kind: loss / total for kind, loss in ranked if loss > 0}


def causes(runs: Iterable[StoredRun]) -> list[Cause]:
    """Of the failures among them. Errors that differ only in their numbers have one cause."""
    failures = [run for run in runs if run.failed]
    keys = [(run.status, LISTS.sub("#", PARTICULARS.sub("#", run.error))) for run in failures]
    examples = dict(zip(keys, failures, strict=True))
    return [Cause(count, examples[key]) for key, count in Counter(keys).most_common()]
