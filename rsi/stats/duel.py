"""The runs of one gate: a candidate against a pool, within a budget."""

import heapq
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Generic

import numpy as np

from rsi.stats.evidence import Evidence, least_noise, paired, regressed
from rsi.stats.plan import Job, Plan, S
from rsi.stats.pool import Readings, Run, Spread, draw, instances, mean_costs, places, within
from rsi.stats.verdict import Look, Stage

Pair = tuple[Run, Run]
"""The candidate's run and its rival's, on one instance."""

CHEAPEST = 0.25
"""No task counts as cheaper than this share of the mean, so that none takes all the runs."""

STIRRED = 0.5
"""A change adds noise even where the pool is steady: expect this share of the mean variance."""


class Account(Generic[S]):
    """Makes runs, counts them, and remembers the looks taken."""

    def __init__(self, budget: int, seed: int, observe: Callable[[Look], None] | None) -> None:
        self.budget, self._observe = budget, observe
        self.spent = 0
        self.starved = False  # something that the verdict needed could not be paid for
        self.rng = random.Random(f"gate {seed}")
        self.looks: list[Look] = []

    @property
    def left(self) -> int:
        return self.budget - self.spent

    def affords(self, runs: int) -> bool:
        """Ask only for runs that are needed, since a refusal is remembered."""
        self.starved |= runs > self.left
        return runs <= self.left

    def note(self, stage: Stage, seen: Evidence, high: float | None, low: float) -> None:
        self.looks.append(Look(stage, self.spent, seen.gain, seen.error, high, low))
        if self._observe:
            self._observe(self.looks[-1])

    def run(self, jobs: list[Job[S]]) -> Plan[S, list[Run]]:
        self.spent += len(jobs)
        outcomes = (yield jobs) if jobs else []
        return [Run(job.task, job.seed, out) for job, out in zip(jobs, outcomes, strict=True)]


class Duel(Generic[S]):
    """A candidate's runs beside those of a pool's solver, the rival."""

    def __init__(self, candidate: S, pool: Readings[S], account: Account[S]) -> None:
        self.candidate, self.rival, self.tasks = candidate, pool.solver, pool.tasks
        self.account, self.sizes, self.capacity = account, pool.sizes, pool.capacity
        self.ours: list[Run] = []
        self.theirs = pool.runs  # those that count, oldest first
        self.added: list[Run] = []  # the rival's runs made here
        self.pairs: list[Pair] = []
        self.interleaved: list[Pair] = []
        self._used = instances(self.theirs)
        self._newest = instances(pool.readings[-1]) if pool.readings else set()
        self._unpaired: dict[str, list[Run]] | None = None
        self._spread: Spread | None = None

    @property
    def spread(self) -> Spread:
        """Of the rival's scores."""
        if self._spread is None:
            self._spread = Spread.of(self.tasks, self.theirs)
        return self._spread

    @property
    def met(self) -> list[str]:
        """The tasks that the candidate has run: all, unless the screen was cut short."""
        met = {run.task for run in self.ours}
        return [task for task in self.tasks if task in met]

    @property
    def paired_sd(self) -> float | None:
        differences = [ours.outcome.score - theirs.outcome.score for ours, theirs in self.pairs]
        return float(np.std(differences, ddof=1)) if len(differences) > 1 else None

    def unmet(self, tasks: Sequence[str]) -> list[str]:
        """The entries of `tasks` for which an instance is left that the candidate has not run."""
        return within(tasks, (run[:2] for run in self.ours), self.sizes)

    def forget(self, oldest: int) -> None:
        """Stop counting the rival's `oldest` runs. Only before the first pair."""
        self.theirs, self._spread = self.theirs[oldest:], None

    def read(self, tasks: Sequence[str]) -> Plan[S, None]:
        """Run the rival alone on a fresh instance of each entry of `tasks`."""
        runs = yield from self.account.run([Job(self.rival, *i) for i in self._fresh(tasks)])
        self._newest |= instances(runs)
        self._grow(runs)

    def sample(self, tasks: Sequence[str]) -> Plan[S, None]:
        """Run the candidate alone on a fresh instance of each entry of `tasks`."""
        jobs = [Job(self.candidate, *instance) for instance in self._fresh(tasks)]
        self.ours += yield from self.account.run(jobs)

    def pair(self, tasks: Sequence[str], *, newest_only: bool = False) -> Plan[S, bool]:
        """Run the candidate on the pool's instances, and both solvers on fresh ones after those.

        Returns False, having run nothing, if the budget does not cover it or no instance is left.
        """
        if tasks and not (tasks := self.unmet(tasks)):
            return False
        unpaired = self._unpaired_runs()
        stored, fresh = [], []
        for task in tasks:
            spare = unpaired[task]
            if spare and (not newest_only or spare[-1][:2] in self._newest):
                stored.append(spare.pop())
            else:
                fresh.append(task)
        if not self.account.affords(len(stored) + 2 * len(fresh)):
            for run in reversed(stored):
                unpaired[run.task].append(run)
            return False
        yield from self._run(stored, fresh)
        return True

    def interleave(self, tasks: Sequence[str]) -> Plan[S, bool]:
        """Like `pair`, on fresh instances only, so that both solvers meet the same machine."""
        if not (tasks := self.unmet(tasks)) or not self.account.affords(2 * len(tasks)):
            return False
        self._unpaired_runs()
        yield from self._run([], tasks)
        return True

    def evidence(self, *, plain: bool = False) -> Evidence:
        """From the pairs, over the tasks that have one; `plain` leaves the rest of the pool out."""
        place = places(self.tasks, [ours for ours, _ in self.pairs])
        met, place = np.unique(place, return_inverse=True)
        scores = np.array([(a.outcome.score, b.outcome.score) for a, b in self.pairs]).T
        if plain:
            return paired(len(met), place, scores[0], scores[1])
        return regressed(self.spread.only(met), place, scores[0], scores[1])

    def worth(self) -> list[float]:
        """Each task's variance over its cost."""
        variances = np.maximum(self.spread.variances, least_noise(self.spread.means) ** 2)
        worth = variances / variances.mean() + STIRRED
        costs = mean_costs(self.tasks, self.theirs)
        if costs is not None and costs.any():
            worth = worth / np.maximum(costs / costs.mean(), CHEAPEST)
        # Rounded, so that a change of unit cannot reorder tasks that tie.
        return [round(float(each), 6) for each in worth]

    def allot(self, runs: int, worth: Sequence[float]) -> list[str]:
        """The tasks on which further runs cut the variance most for their cost (Neyman 1934)."""
        counts = np.bincount(places(self.tasks, [ours for ours, _ in self.pairs])).tolist()
        heap = [(-worth[i] / (n * (n + 1)), i, n) for i, n in enumerate(counts)]
        heapq.heapify(heap)
        chosen: list[str] = []
        while len(chosen) < runs:
            _, i, n = heap[0]
            if n >= self.sizes.get(self.tasks[i], math.inf):
                heapq.heappop(heap)
                continue
            heapq.heapreplace(heap, (-worth[i] / ((n + 1) * (n + 2)), i, n + 1))
            chosen.append(self.tasks[i])
        return chosen

    def _run(self, stored: Sequence[Run], fresh: Sequence[str]) -> Plan[S, None]:
        jobs = [Job(self.candidate, run.task, run.seed) for run in stored]
        # Going second on an instance can be cheaper, so a coin decides who does.
        turns = [self.account.rng.choice((1, -1)) for _ in fresh]
        for instance, turn in zip(self._for_both(fresh, stored), turns, strict=True):
            jobs += [Job(self.candidate, *instance), Job(self.rival, *instance)][::turn]
        runs = yield from self.account.run(jobs)
        rest = runs[len(stored) :]
        both = [(rest[2 * i + (t < 0)], rest[2 * i + (t > 0)]) for i, t in enumerate(turns)]
        pairs = [*zip(runs, stored, strict=False), *both]
        self.ours += [ours for ours, _ in pairs]
        self.pairs += pairs
        self.interleaved += both
        self._grow([theirs for _, theirs in both])

    def _unpaired_runs(self) -> dict[str, list[Run]]:
        """By task, the next to use last: the newest reading, then the rest, each shuffled."""
        if self._unpaired is None:
            coin = self.account.rng.random
            self._unpaired = {task: [] for task in self.tasks}
            for run in sorted(self.theirs, key=lambda run: coin() + (run[:2] in self._newest)):
                self._unpaired[run.task].append(run)
        return self._unpaired

    def _fresh(self, tasks: Sequence[str]) -> list[tuple[str, int]]:
        drawn = draw(tasks, self.account.rng, self._used, self.sizes)
        self._used.update(drawn)
        return drawn

    def _for_both(self, tasks: Sequence[str], stored: Sequence[Run]) -> list[tuple[str, int]]:
        """Fresh instances; when a task has none, those of the pool, which drops its old runs."""
        drawn = self._fresh(tasks)
        if len(drawn) == len(tasks):
            return drawn
        short = Counter(tasks) - Counter(task for task, _ in drawn)
        met = instances([*self.ours, *stored]).union(drawn)
        again = draw(short.elements(), self.account.rng, met, self.sizes)
        renewed = set(again)
        for runs in (self.theirs, *self._unpaired_runs().values()):
            runs[:] = [run for run in runs if run[:2] not in renewed]
        return drawn + again

    def _grow(self, runs: Sequence[Run]) -> None:
        if runs:
            self.theirs += runs
            self.added += runs
            self._spread = None
