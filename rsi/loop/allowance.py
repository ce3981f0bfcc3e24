"""A round's runs, minutes and dollars, and what a proposal costs in runs.

Runs, time and money are compared as shares of the round's budget. Whichever a thing uses the
largest share of sets its price.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from statistics import fmean

from rsi.errors import OutOfMoney
from rsi.loop.money import Cap
from rsi.settings.budget import BudgetSettings
from rsi.store.runs import Purpose, StoredRun

SLOWER = 1.5  # time is set aside as if the runs to come took this much longer than those so far
DEARER = 1.5  # and money likewise
HANDOVER_S = 4  # between practice and the gate: a model unloads, and git shelves the candidate
RECENT_RUNS = 24
ROUND_CAPS = ("usd_per_round", "usd_per_day", "usd_total")  # the least of them bounds a round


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
        self._round_cap = min(ROUND_CAPS, key=lambda setting: getattr(budget, setting))
        self._round_usd: float = getattr(budget, self._round_cap)
        self._usd = 0.0
        self._recent_usd = {hidden: deque[float]((), RECENT_RUNS) for hidden in (True, False)}
        self._caps: Callable[[], list[Cap]] = lambda: [
            Cap("usd_per_round", budget.usd_per_round, self._usd)
        ]

    @property
    def seconds(self) -> float:
        return self._clock() - self._start

    def expired(self) -> bool:
        return self.seconds >= self._limit_s

    def out_of_time(self) -> LimitReached:
        return LimitReached(f"minutes_per_round = {self._budget.minutes_per_round:g} was reached")

    def draw_on(self, caps: Callable[[], list[Cap]]) -> None:
        """Until then it knows only of the round's cap, and of what its own runs cost."""
        self._caps = caps

    def admit(self, runs: int) -> None:
        if self.runs + runs > self._budget.runs_per_round:
            raise LimitReached(f"runs_per_round = {self._budget.runs_per_round} was reached")

    def charge(self, runs: Sequence[StoredRun], seconds: float) -> None:
        self.runs += len(runs)
        self._scoring_s += seconds
        for run in runs:
            if run.usd is not None:
                self._usd += run.usd
                self._recent_usd[Purpose(run.purpose).hidden].append(run.usd)

    def charge_stored(self, runs: Sequence[StoredRun], workers: int) -> None:
        self.charge(runs, sum(run.wall_s for run in runs) / workers)

    def runs_left(self) -> int:
        """As many as the round's own limits still allow.

        What other rounds have spent is left out: it may put a gate off, but never shrinks it.
        """
        return max(0, int(min(self._room().values())))

    def capacity(self) -> int:
        """The runs of the whole round, those made included."""
        return min(self._budget.runs_per_round, self.runs + self.runs_left())

    def tightest(self) -> str:
        """The setting that holds `runs_left` down."""
        room = self._room()
        return min(room, key=room.__getitem__)

    def set_aside(self, runs: int) -> None:
        """Keep room for these after practice."""
        self._set_aside = runs

    def practice_left(self) -> float:
        """In runs, of which each proposal takes its price."""
        if not self._recent_usd[False]:  # practice has not begun, and could lead nowhere
            self._require_gate_money()
        runs = self._budget.runs_per_round - self.runs - self._set_aside
        in_time = self._practice_s_left() / self._limit_s / self._run_share
        return max(0.0, min(runs, in_time, self._affordable() - DEARER * self._set_aside))

    def affords(self, runs: int, usd: float) -> bool:
        """Whether this many dollars would be left after these runs, if runs cost money."""
        return self._affordable() >= DEARER * runs + (self._runs_for(usd) if self._run_usd else 0)

    def practice_expired(self) -> bool:
        return self._practice_s_left() <= 0

    def gate_runs(self) -> int:
        """All that is left, or OutOfMoney if what was set aside cannot be paid for."""
        self._require_gate_money()
        room = self._room() | {self._round_cap: max(self._set_aside, self._affordable() / DEARER)}
        return max(0, int(min(room.values())))

    def price(self, seconds: float, usd: float) -> float:
        return max(seconds / self._limit_s, self._share_of(usd)) / self._run_share

    def _require_gate_money(self) -> None:
        if self._affordable() < self._set_aside:
            cap = min(self._caps(), key=lambda cap: cap.left)
            raise OutOfMoney(
                f"{cap.setting} = {cap.limit:g} leaves ${cap.left:.3g}, and a gate may cost "
                f"${self._set_aside * self._run_usd:.3g}; raise it under [budget] to go on"
            )

    def _room(self) -> dict[str, float]:
        [spent] = (cap.spent for cap in self._caps() if cap.setting == "usd_per_round")
        return {
            "runs_per_round": self._budget.runs_per_round - self.runs,
            "minutes_per_round": (self._limit_s - self.seconds) / (SLOWER * self._run_s),
            self._round_cap: self._runs_for(self._round_usd - spent) / DEARER,
        }

    def _affordable(self) -> float:
        return self._runs_for(min(cap.left for cap in self._caps())) if self._run_usd else math.inf

    def _runs_for(self, usd: float) -> float:
        return usd / self._run_usd if self._run_usd else math.inf

    def _practice_s_left(self) -> float:
        kept_back = min(HANDOVER_S, self._limit_s / 10) + self._set_aside * SLOWER * self._run_s
        return self._limit_s - self.seconds - kept_back

    def _share_of(self, usd: float) -> float:
        return usd / self._round_usd if self._round_usd else 0.0

    @property
    def _run_s(self) -> float:
        return max(self._scoring_s / max(self.runs, 1), 1e-6)

    @property
    def _run_usd(self) -> float:
        """The hidden tasks may be dearer than practice, and the working line than the incumbent."""
        return max((fmean(usd) for usd in self._recent_usd.values() if usd), default=0.0)

    @property
    def _run_share(self) -> float:
        runs, seconds = 1 / self._budget.runs_per_round, self._run_s / self._limit_s
        return max(runs, seconds, self._share_of(self._run_usd))
