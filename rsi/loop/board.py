"""Shows a round as it goes: its phase, the proposals on trial and the gate's evidence."""

import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

import structlog

from rsi.loop.catalogue import Catalogue
from rsi.loop.desk import Desk
from rsi.report.live import Scene, Trial, evidence, live
from rsi.stats.plan import Job, Measure, Outcome
from rsi.stats.practice import Practice
from rsi.stats.rig import Standing
from rsi.stats.verdict import Look
from rsi.trees.tree import Tree

log = structlog.get_logger()

_REFRESH_S = 0.25


class Board(ExitStack):
    """The view goes up at the first phase, by when a model's download has had the screen."""

    def __init__(self, desk: Desk, catalogue: Catalogue, practice: Practice[Tree]) -> None:
        super().__init__()
        self._desk, self._catalogue, self._practice = desk, catalogue, practice
        self._phase = ""
        self._line: list[Trial] = []
        self._on_trial: list[Trial] = []
        self._look: Look | None = None
        self._refreshed = 0.0

    def enter(self, phase: str) -> None:
        first, self._phase = not self._phase, phase
        self._line, self._on_trial = self._trials(self._practice.folded), []
        if first:
            self.enter_context(live(self._scene))
        else:
            log.info(f"{phase.capitalize()}: {self._scene().tally}")

    def following(self, measure: Measure[Tree]) -> Measure[Tree]:
        """The same measure, which also keeps practice's estimates on show."""

        def followed(jobs: Sequence[Job[Tree]]) -> list[Outcome]:
            if time.monotonic() - self._refreshed > _REFRESH_S:
                self._refreshed = time.monotonic()
                self._line = self._trials(self._practice.folded)
                self._on_trial = self._trials(self._practice.on_trial)
            return measure(jobs)

        return followed

    def see(self, look: Look) -> None:
        if not self._look or look.stage != self._look.stage:
            log.info(f"Gate, {evidence(look)}")
        self._look = look

    def _trials(self, standings: Iterable[Standing[Tree]]) -> list[Trial]:
        find = self._catalogue.find
        return [Trial(find(s.proposal).summary, s.gain, s.error, s.runs) for s in standings]

    def _scene(self) -> Scene:
        desk = self._desk
        return Scene(
            round=desk.number,
            phase=self._phase,
            runs=desk.allowance.runs,
            usd=desk.ledger.calls.usd_in_round(desk.number),
            seconds_left=desk.setup.settings.budget.minutes_per_round * 60 - desk.allowance.seconds,
            line=self._line,
            on_trial=self._on_trial,
            look=self._look,
        )
