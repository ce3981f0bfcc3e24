"""A round's runs and minutes, and what a proposal costs in runs.

Runs, time and money are compared as shares of the round's budget. Whichever a thing uses the
largest share of sets its price.
"""

import time
from collections.abc import Callable, Sequence

from rsi.settings.budget import BudgetSettings
from rsi.store.runs import StoredRun

SLOWER = 1.5  # time is set aside as if the runs to come took this much longer than those so far


class LimitReached(Exception):
    """The round has used its runs or its minutes."""


class Allowance:
    def __init__(
        self,
        budget: BudgetSettings,
        seconds: float = 0.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`seconds` is the time that the round worked before it was interrupted."""
        self._budget, self._clock = budget, clock
        self._limit_s = budget.minutes_per_round * 60
        self._start = clock() - seconds
        self.runs = 0
        self._scoring_s = 0.0
        self._set_aside = 0

    @property
    def seconds(self) -> float:
        return self._clock() - self._start

    def expired(self) -> bool:
        return self.seconds >= self._limit_s

    def out_of_time(self) -> LimitReached:
        return LimitReached(f"minutes_per_round = {self._budget.minutes_per_round:g} was reached")

    def admit(self, runs: int) -> None:
        if self.runs + runs > self._budget.runs_per_round:
            raise LimitReached(f"runs_per_round = {self._budget.runs_per_round} was reached")

    def charge(self, runs: int, seconds: float) -> None:
        self.runs += runs
        self._scoring_s += seconds

    def charge_stored(self, runs: Sequence[StoredRun], workers: int) -> None:
        self.charge(len(runs), sum(run.wall_s for run in runs) / workers)

    def runs_left(self) -> int:
        """As many as both limits still allow."""
        in_time = (self._limit_s - self.seconds) / (SLOWER * self._run_s)
        return max(0, min(self._budget.runs_per_round - self.runs, int(in_time)))

    def set_aside(self, runs: int) -> None:
        """Keep room for these after practice."""
        self._set_aside = runs

    def practice_left(self) -> float:
        """In runs, of which each proposal takes its price."""
        runs = self._budget.runs_per_round - self.runs - self._set_aside
        return max(0.0, min(runs, self._practice_s_left() / self._limit_s / self._run_share))

    def practice_expired(self) -> bool:
        return self._practice_s_left() <= 0

    def price(self, seconds: float, usd: float) -> float:
        money = usd / self._budget.usd_per_round if self._budget.usd_per_round else 0.0
        return max(seconds / self._limit_s, money) / self._run_share

    def _practice_s_left(self) -> float:
        return self._limit_s - self.seconds - self._set_aside * SLOWER * self._run_s

    @property
    def _run_s(self) -> float:
        return max(self._scoring_s / max(self.runs, 1), 1e-6)

    @property
    def _run_share(self) -> float:
        return max(1 / self._budget.runs_per_round, self._run_s / self._limit_s)
