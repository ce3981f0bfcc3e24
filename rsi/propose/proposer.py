"""What the loop asks of a proposer, and what it gets back."""

from collections.abc import Mapping, Sequence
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
]


@dataclass(frozen=True)
class Draft:
    """A changed solver, in bounds and unlike its parent. The summary is one line."""

    tree: Tree
    summary: str
    reasoning: str = ""


@dataclass(frozen=True)
class Attempt:
    """An earlier draft's summary, and what became of it."""

    summary: str
    fate: str


@dataclass(frozen=True)
class Brief:
    """All that a proposer is told, so nothing in it may come from a hidden run."""

    rules: str
    statements: Mapping[str, str]
    solver: SolverSettings
    steer: str = ""
    on_trial: Sequence[str] = ()
    tried: Sequence[Attempt] = ()  # oldest first
    example: str = ""  # one practice instance, shortened


class ProposalFailed(Exception):
    """No draft came of this try. The round goes on."""

    def __init__(self, kind: Failure, detail: str) -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"


class Proposer(Protocol):
    """Both calls raise ProposalFailed for a poor reply, and RsiError for an outage."""

    def propose(self, parent: Tree, brief: Brief) -> Draft: ...

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        """Mend a draft of `parent` that crashed with `error`."""
