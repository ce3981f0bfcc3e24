"""Tools that try a solver in practice, take the odds, and ask ready_guard."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from rsi.propose.agent.files import Copy
from rsi.propose.agent.tools import Finished, ToolError
from rsi.propose.bounds import require_change
from rsi.propose.proposer import Forecast, Lab, Option, ProposalFailed
from rsi.text import one_line
from rsi.trees.tree import Tree

OPTIONS = 3
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class _Option(BaseModel, extra="forbid", allow_inf_nan=False):
    summary: str = Field(min_length=1)
    chance: float = Field(ge=0, le=1, description="that the gate keeps it")
    gain: float = Field(0, ge=-1e15, le=1e15, description="in mean score")
    saving: float = Field(0, ge=0, le=1, description="the share of the cost saved")


@dataclass
class Bench:
    copy: Copy
    lab: Lab
    odds: Forecast | None = None
    summary: str = ""
    _tried: Tree | None = None  # the last state of the copy that was run
    _reminded: bool = False

    @property
    def has_run_its_change(self) -> bool:
        """Such a change is worth a trial, even if the work was cut short."""
        return self._tried == self.copy.tree != self.copy.base

    def tools(self) -> list[Callable[..., str]]:
        runs: list[Callable[..., str]] = [self.list_runs, self.open_run, self.run_solver]
        return [*runs, self.run_script, self.practice, self.file_odds, self.ready_guard]

    def list_runs(self, task: str = "", failed_only: bool = False) -> str:
        """List stored practice runs of the solver as you got it, the worst first. It is free."""
        return self.lab.list_runs(task, failed_only)

    def open_run(self, task: str, seed: Seed) -> str:
        """Show a stored practice run: its instance, answer, error and trace. It is free."""
        return self.lab.open_run(task, seed)

    def run_solver(self, task: str, seed: Seed) -> str:
        """Run your copy on one practice instance, and grade it. What it prints is shown."""
        report = self.lab.run_solver(self.copy.tree, task, seed)
        self._tried = self.copy.tree
        return report

    def run_script(self, code: str, task: str = "", seed: Seed = 0) -> str:
        """Run Python beside your copy, whose modules it can import, and show what it prints.

        The variable `instance` holds the whole practice instance that `task` and `seed` name.
        """
        return self.lab.run_script(self.copy.tree, code, task, seed)

    def practice(self, instances: Annotated[int, Field(ge=2)] = 12, task: str = "") -> str:
        """Measure your copy against the working line on fresh instances, at two runs each."""
        report = self.lab.practice(self.copy.tree, instances, task)
        self._tried = self.copy.tree
        return report

    def file_odds(
        self,
        options: Annotated[list[_Option], Field(min_length=OPTIONS, max_length=OPTIONS)],
        pick: Annotated[int, Field(ge=1, le=OPTIONS)],
    ) -> str:
        """File three changes that you weighed, and the number of the one that you make.

        You may file once. The gate's measurement is later held against your figures.
        """
        if self.odds:
            raise ToolError("the odds are on file, and cannot be changed")
        filed = tuple(Option(one_line(o.summary), o.chance, o.gain, o.saving) for o in options)
        self.odds = Forecast(filed, pick - 1)
        return f"Filed. Your pick: {self.odds.picked.summary}"

    def ready_guard(self, summary: str) -> str:
        """Hand in your change with a one-line summary. A refusal says what to mend."""
        self.summary = one_line(summary)
        if refusal := self.refusal():
            raise ToolError(refusal)
        raise Finished("Accepted. The change goes on trial; make no further edit.")

    def refusal(self) -> str | None:
        try:
            require_change(self.copy.base, self.copy.tree, self.copy.solver)
        except ProposalFailed as failure:
            return f"refused: {failure.detail}"
        faults = self._skipped_habits() or self.lab.flaw(self.copy.tree)
        return faults and f"refused: {faults}"

    def _skipped_habits(self) -> str | None:
        """Said once. The loop can do without either, and a good change is not lost for them."""
        if self._reminded:
            return None
        skipped = [self.lab.unreproduced(), None if self.odds else "no odds are filed; file_odds"]
        self._reminded = any(skipped)
        return ". Also, ".join(filter(None, skipped)) or None
