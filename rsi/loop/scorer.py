"""Makes the runs that the statistics ask for: confined, graded outside, stored as each ends."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from rsi.errors import RsiError
from rsi.gateway.money import Holds, Till
from rsi.loop.allowance import Allowance
from rsi.loop.control import event_when
from rsi.loop.instances import Instances
from rsi.loop.launch import open_runner
from rsi.loop.money import Purse
from rsi.loop.setup import Setup
from rsi.runs.execution import Execution, Executor
from rsi.stats.plan import Job, Measure
from rsi.store.ledger import Ledger
from rsi.store.runs import Purpose, StoredRun
from rsi.tasks.task import Problem
from rsi.trees.tree import Tree

_TEXT_CHARS = 4000
_RECENT_FAILURES = 64


@dataclass(frozen=True)
class Tab:
    """Whose runs these are."""

    round: int | None = None
    allowance: Allowance | None = None
    on_progress: Callable[[], None] = field(default=lambda: None)
    holds: Holds = field(default_factory=Holds)


@contextmanager
def open_scorer(
    setup: Setup, ledger: Ledger, halted: Callable[[], bool], tab: Tab
) -> Iterator["Scorer"]:
    """Runs in flight end with Stopped once `halted` says so."""
    purse = Purse(ledger, setup.settings, tab.round, tab.on_progress, payer="solver")
    if tab.allowance:
        tab.allowance.draw_on(purse.settled_caps)
    with (
        event_when(halted) as stop,
        open_runner(setup, Till(purse, tab.holds), stop) as runner,
        ThreadPoolExecutor(runner.workers) as threads,
    ):
        try:
            yield Scorer(setup, ledger, runner, threads, tab)
        finally:
            stop.set()


class Scorer:
    """Only solvers run in parallel. Tasks are drawn and graded in the calling thread."""

    def __init__(
        self, setup: Setup, ledger: Ledger, runner: Executor, threads: ThreadPoolExecutor, tab: Tab
    ) -> None:
        self.instances = Instances(setup)
        self.workers = runner.workers
        self.practice_failures: deque[StoredRun] = deque(maxlen=_RECENT_FAILURES)
        self._setup, self._ledger, self._tab = setup, ledger, tab
        self._runner, self._threads = runner, threads
        self._conditions = setup.conditions
        self._generations = ledger.generations.trees()
        self._stored: dict[tuple[str, str, str, int], deque[StoredRun]] = defaultdict(deque)
        stored = ledger.runs.of_round(tab.round) if tab.round else []
        for run in stored:
            self._stored[run.purpose, run.tree, run.task, run.seed].append(run)
        if tab.allowance:
            tab.allowance.charge_stored(stored, self.workers)

    def measure(self, purpose: Purpose) -> Measure[Tree]:
        return lambda jobs: [run.outcome for run in self.run(purpose, jobs)]

    def run(self, purpose: Purpose, jobs: Sequence[Job[Tree]]) -> list[StoredRun]:
        """A run that an interrupted round had stored is not made again."""
        runs, missing = {}, {}
        for place, job in enumerate(jobs):
            if stored := self._stored.get((purpose, job.solver.id, job.task, job.seed)):
                runs[place] = stored.popleft()
            else:
                missing[place] = job
        if missing:
            runs |= self._pay_for(purpose, missing)
        ordered = [runs[place] for place in range(len(jobs))]
        if purpose == Purpose.PRACTICE:
            self.practice_failures.extend(run for run in ordered if run.error)
        return ordered

    def _pay_for(self, purpose: Purpose, jobs: dict[int, Job[Tree]]) -> dict[int, StoredRun]:
        if purpose.hidden:
            self._require_ready({job.solver.id for job in jobs.values()})
        if not (allowance := self._tab.allowance):
            return dict(self._make(purpose, jobs))
        allowance.admit(len(jobs))
        start = time.monotonic()
        runs = dict(self._make(purpose, jobs))
        allowance.charge(list(runs.values()), time.monotonic() - start)
        return runs

    def _require_ready(self, trees: set[str]) -> None:
        ready = self._setup.workspace.ready
        unproven = trees - self._generations
        if unproven and not (ready.exists() and unproven == {ready.read_text().strip()}):
            raise RsiError(
                f"{ready} does not name the candidate; run again to have it checked anew"
            )

    def _make(
        self, purpose: Purpose, jobs: dict[int, Job[Tree]]
    ) -> Iterator[tuple[int, StoredRun]]:
        """When one run is void, those in flight are paid for, so they are stored first."""
        waiting = deque(jobs)
        running: dict[Future[Execution], tuple[int, Problem]] = {}
        errors: list[BaseException] = []
        while waiting or running:
            while waiting and len(running) < 2 * self.workers:
                job = jobs[place := waiting.popleft()]
                problem = self.instances.draw(job.task, job.seed, purpose.hidden, purpose.sealed)
                tree = self._setup.suite.staged(job.solver)
                future = self._threads.submit(self._runner.run, tree, problem.instance)
                running[future] = place, problem
            ended, _ = wait(running, return_when=FIRST_COMPLETED)
            for future in ended:
                place, problem = running.pop(future)
                if error := future.exception():
                    errors.append(error)
                else:
                    yield place, self._store(purpose, jobs[place], problem, future.result())
            if errors:
                waiting.clear()
                running = {future: job for future, job in running.items() if not future.cancel()}
        if errors:
            raise errors[0]

    def _store(
        self, purpose: Purpose, job: Job[Tree], problem: Problem, execution: Execution
    ) -> StoredRun:
        task, _ = self._setup.suite.resolve(job.task, job.seed)
        status: str = execution.status
        score, error = task.failure, execution.error
        if status == "ok":
            mark = task.mark(problem, execution.answer)
            score = mark.score
            if mark.invalid:
                status, error = "invalid", mark.invalid
            elif not purpose.hidden:
                error = mark.remark or ""
        run = StoredRun(
            purpose=purpose,
            tree=job.solver.id,
            task=job.task,
            seed=job.seed,
            status=status,
            score=task.sign * score,
            cpu_s=execution.cpu_s,
            wall_s=execution.wall_s,
            error=error,
            usd=execution.usd if self._setup.settings.solver.model else None,
        )
        # Practice makes thousands of runs; its valid ones are worth their room only with a trace.
        if not purpose.hidden and (purpose != Purpose.PRACTICE or error or execution.trace):
            answer = json.dumps(execution.answer)[:_TEXT_CHARS] if execution.status == "ok" else ""
            log = execution.log[-_TEXT_CHARS:]
            run = replace(run, log=log, answer=answer, trace=execution.trace)
        self._ledger.runs.add(self._tab.round, self._conditions, run)
        self._tab.on_progress()
        return run
