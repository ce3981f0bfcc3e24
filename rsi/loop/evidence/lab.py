"""Practice, opened to one proposal's tools. Nothing here can name a hidden task or instance."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property

from rsi.loop.catalogue import Catalogue
from rsi.loop.desk import Desk
from rsi.loop.evidence.scratch import run_script, scratch_runner
from rsi.loop.evidence.survey import Survey
from rsi.loop.scorer import Scorer
from rsi.loop.smoke import TRIES, Suspect, new_failures
from rsi.propose.agent.tools import ToolError
from rsi.propose.prompts import render
from rsi.runs.execution import Executor
from rsi.stats.plan import Job, Outcome, follow
from rsi.stats.total import CONFIDENCE, side_by_side
from rsi.store.runs import Purpose, StoredRun
from rsi.text import counted, one_line, signed, span
from rsi.trees.tree import Tree

LISTED = 30


class PracticeLab(ExitStack):
    def __init__(self, desk: Desk, scorer: Scorer, catalogue: Catalogue, survey: Survey) -> None:
        super().__init__()
        self._desk, self._scorer, self._catalogue, self._survey = desk, scorer, catalogue, survey
        # Half of what practice has left is kept for the proposal's trial.
        most = desk.setup.settings.proposer.runs_per_proposal
        self._left = min(most, int(desk.allowance.practice_left() / 2))
        self._made: list[StoredRun] = []
        self._visited: set[tuple[str, int]] = set()

    def list_runs(self, task: str, failed_only: bool) -> str:
        tasks = set(self._tasks(task))
        runs = [r for r in self._survey.runs if r.task in tasks and (r.error or not failed_only)]
        worst = sorted(runs, key=lambda run: (not run.failed, run.score))[:LISTED]
        return "\n".join([f"{len(runs):,} stored", *map(_line, worst)])

    def open_run(self, task: str, seed: int) -> str:
        self._require(task)
        stored = [run for run in self._survey.runs if (run.task, run.seed) == (task, seed)]
        made = [run for run in reversed(self._made) if (run.task, run.seed) == (task, seed)]
        if not (runs := stored or made):
            raise ToolError("no such run is stored; see list_runs, or make it with run_solver")
        return self._whole(runs[0])

    def run_solver(self, tree: Tree, task: str, seed: int) -> str:
        self._require(task)
        self._spend(1)
        self._visited.add((task, seed))
        return self._whole(self._run([Job(tree, task, seed)])[0])

    def run_script(self, tree: Tree, code: str, task: str, seed: int) -> str:
        task = self._tasks(task)[0]
        self._spend(1)
        self._visited.add((task, seed))
        ran = run_script(self._scratch, tree, code, self._survey.instance(task, seed))
        return ran.log if ran.status == "ok" else f"{ran.log}\n{ran.status}: {ran.error}"

    def practice(self, tree: Tree, instances: int, task: str) -> str:
        line, before = self._survey.line, len(self._made)
        tasks = self._tasks(task) if task else self._survey.some_tasks(instances, f"lab {before}")
        if tree == line:
            raise ToolError("your copy is the working line itself; change it first")
        per_task = math.ceil(min(instances, 10**6) / len(tasks))
        self._spend(2 * per_task * len(tasks))
        seed = self._desk.seed(f"lab {tree.id} {before}")
        old, new = follow(side_by_side([line, tree], tasks, per_task, seed), self._measure)
        failed = [run for run in self._made[before:] if run.failed]
        own = [run for run in failed if run.tree == tree.id]
        lines = [
            f"gain {signed(new.gain)} over {counted(new.instances, 'instance')} "
            f"({span(new.interval, CONFIDENCE)})",
            f"failed runs: {len(own)} of yours, {len(failed) - len(own)} of the working line's",
            f"cost: {new.cost / old.cost:.2f} times as much" if new.cost and old.cost else "",
            *map(_line, own[:5]),
            f"you have {counted(self._left, 'run')} left",
        ]
        return "\n".join(filter(None, lines))

    def unreproduced(self) -> str | None:
        failures = [run for run in self._survey.runs if run.failed]
        seen = any((run.task, run.seed) in self._visited for run in failures)
        if seen or not (failures and self._left) or any(run.failed for run in self._made):
            return None
        return f"no failure has been reproduced; try run_solver on {_line(failures[0])}"

    def flaw(self, tree: Tree) -> str | None:
        if twin := self._catalogue.twin(self._survey.line, tree):
            return f"this is {twin}, comments and layout aside; make a different change"
        if self._desk.allowance.practice_left() < 4 * TRIES:
            return None  # it is tried on arrival in any case
        suspect = Suspect.on_fresh_instances(tree, self._survey.line, self._survey.tasks)
        run = new_failures(self._scorer, [suspect], Purpose.PROBE).get(tree)
        return (
            f"it fails where the working line does not; mend it\n{self._whole(run)}"
            if run
            else None
        )

    @cached_property
    def _scratch(self) -> Executor:
        return self.enter_context(scratch_runner(self._desk))

    def _tasks(self, task: str) -> list[str]:
        return [self._require(task)] if task else self._survey.tasks

    def _require(self, task: str) -> str:
        if task not in self._survey.tasks:
            raise ToolError(
                f"name a practice task: {one_line(', '.join(self._survey.tasks), 1000)}"
            )
        return task

    def _spend(self, runs: int) -> None:
        left = min(self._left, int(self._desk.allowance.practice_left()))
        if runs > left:
            raise ToolError(
                f"that takes {counted(runs, 'run')}, and you have {left} left; ask for fewer, "
                "or hand the change in, since it gets a trial of its own"
            )
        self._left -= runs

    def _run(self, jobs: Sequence[Job[Tree]]) -> list[StoredRun]:
        self._made += (runs := self._scorer.run(Purpose.PROBE, jobs))
        return runs

    def _measure(self, jobs: Sequence[Job[Tree]]) -> list[Outcome]:
        return [run.outcome for run in self._run(jobs)]

    def _whole(self, run: StoredRun) -> str:
        return render("run", run=run, instance=self._survey.abridged(run.task, run.seed))


def _line(run: StoredRun) -> str:
    error = f": {one_line(run.error)}" if run.error else ""
    return f"task {run.task} seed {run.seed}: {run.status}, score {run.score:.4g}{error}"
