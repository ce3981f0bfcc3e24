"""What the loop asks of a proposer, and what it gets back."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from rsi.settings.solver import SolverSettings
from rsi.trees.tree import Tree

Failure = Literal[
    "cut-off",  # the reply ended early
    "empty",
    "refused",
    "too-long",  # the prompt did not fit the model's context
    "no-edit",  # the reply held nothing that reads as an edit
    "bad-edit",  # the edit did not apply, or left code that does not parse
    "no-change",
    "out-of-bounds",
    "exit",  # a command ended with an error
    "timeout",
    "leak",  # a command wrote one of its secrets into the solver
    "bad-call",  # an agent's tool calls could not be read, several times in a row
    "runaway",  # it repeated itself, or used up its steps
    "over-budget",  # it used up its time or its money
    "oversized",  # one reply was out of all proportion
    "conflicted",  # while it was written, the working line changed in the same place
]


@dataclass(frozen=True)
class Step:
    """One tool call, and what came of it."""

    tool: str
    arguments: str
    result: str
    status: Literal["ok", "failed", "malformed", "final"] = "ok"


@dataclass(frozen=True)
class Option:
    summary: str
    chance: float  # of a keep
    gain: float
    saving: float


@dataclass(frozen=True)
class Forecast:
    """The odds that a proposer filed: the changes that it weighed, and which one it made."""

    options: tuple[Option, ...]
    pick: int

    @property
    def picked(self) -> Option:
        return self.options[self.pick]


@dataclass(frozen=True)
class Draft:
    """A changed solver, in bounds and unlike its parent. The summary is one line."""

    tree: Tree
    summary: str
    reasoning: str = ""
    odds: Forecast | None = None
    steps: tuple[Step, ...] = ()
    method: tuple[str, ...] = ()  # what went into it, such as "tools" or "tuner"
    lessons: tuple[str, ...] = ()  # the names of those that its writer was shown
    in_hand: int = 0  # further drafts that the same call has paid for


@dataclass(frozen=True)
class Attempt:
    """An earlier draft's summary, and what became of it."""

    summary: str
    fate: str


@dataclass(frozen=True)
class Rollback:
    verdict: str
    diff: str


class Lab(Protocol):
    """Practice, opened to one proposal. Reports are for a model, and so is a ToolError."""

    def list_runs(self, task: str, failed_only: bool) -> str: ...

    def open_run(self, task: str, seed: int) -> str: ...

    def run_solver(self, tree: Tree, task: str, seed: int) -> str: ...

    def run_script(self, tree: Tree, code: str, task: str, seed: int) -> str: ...

    def practice(self, tree: Tree, instances: int, task: str) -> str: ...

    def unreproduced(self) -> str | None:
        """Advice, if the working line has failures and none has been looked into."""

    def flaw(self, tree: Tree) -> str | None:
        """Why this tree is not worth a trial: it has had one, or it fails."""


@dataclass(frozen=True)
class Brief:
    """All that a proposer is told. Of hidden runs it holds verdicts and rounded totals only."""

    rules: str
    statements: Mapping[str, str]
    solver: SolverSettings
    steer: str = ""
    on_trial: Sequence[str] = ()
    tried: Sequence[Attempt] = ()  # oldest first
    example: str = ""  # one practice instance, shortened
    called: bool = True  # False where the task's statement says how the solver is run
    digest: str = ""
    rollbacks: Sequence[Rollback] = ()  # oldest first
    diagnosis: str = ""  # with the noise floor
    lessons: Sequence[str] = ()  # the most relevant first
    fresh_start: bool = False  # progress has stalled, so a different approach is wanted
    near_miss: str = ""  # the summary of an earlier change that the parent includes
    lab: Lab | None = None
    clock: Callable[[], float] = time.monotonic  # it stands still while the lab keeps one waiting


class ProposalFailed(Exception):
    """No draft came of this try. The round goes on."""

    def __init__(self, kind: Failure, detail: str) -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail
        self.steps: tuple[Step, ...] = ()

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"


class Proposer(Protocol):
    """Both calls raise ProposalFailed for a poor reply, and RsiError for an outage."""

    def propose(self, parent: Tree, brief: Brief) -> Draft: ...

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        """Mend a draft of `parent` that crashed with `error`."""
