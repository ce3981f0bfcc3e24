"""Chooses the proposer that the settings and the solver call for."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from rsi.errors import UsageError
from rsi.models.call import Account, Receipt
from rsi.models.chat import BadReply, Message, Model, ProviderError, Request
from rsi.models.connect import connect
from rsi.models.endpoint import DEFAULT_URLS, Endpoint
from rsi.models.prices import find_price
from rsi.propose.agent.agent import Agent
from rsi.propose.agent.work import Limits
from rsi.propose.editor import Editor
from rsi.propose.external.command import Command
from rsi.propose.external.launch import prepare
from rsi.propose.external.presets import PRESETS
from rsi.propose.formulas import formulas_of
from rsi.propose.prompts import render
from rsi.propose.proposer import Brief, Draft, Proposer
from rsi.propose.regions import regions_of
from rsi.propose.rewriter import Rewriter
from rsi.propose.sampler import Sampler
from rsi.settings.model import ModelSettings
from rsi.settings.proposer import ProposerSettings
from rsi.trees.tree import Tree

CHARS_PER_TOKEN = 2  # code takes nearer 3, which leaves room for the reply


@contextmanager
def open_proposer(
    settings: ProposerSettings, account: Account, private: Sequence[Path], stop: Event
) -> Iterator[Proposer]:
    """`private` is what a command may not read; its first path is the workspace."""
    tally = _Tally(account)
    with ExitStack() as models:

        def asking(own: ProposerSettings) -> Proposer:
            return ModelProposer(models.enter_context(connect(own, tally, stop)), own, tally.spent)

        is_command = settings.kind == "command"
        usual = _command(settings, account, private, stop) if is_command else asking(settings)
        if not (strong := settings.strong):
            yield usual
            return
        form = "auto" if settings.in_pieces else settings.edits
        yield _Pair(usual, asking(settings.model_copy(update={**dict(strong), "edits": form})))


def probe(
    settings: ProposerSettings, account: Account, private: Sequence[Path], stop: Event
) -> str:
    """The cheapest real try of the proposer, told in one line."""
    if settings.tune_share == 1:
        return "only constants are tuned, so no model is asked"
    if settings.kind == "command":
        found = _command(settings, account, private, stop).probe()
    else:
        found = _probe(settings, account, stop)
    return f"{found}; {_probe(settings.strong, account, stop)}" if settings.strong else found


def _probe(settings: ModelSettings, account: Account, stop: Event) -> str:
    with connect(settings, account, stop) as model:
        try:
            model.complete(Request((Message("user", render("probe")),), max_tokens=16))
        except BadReply as error:
            # The embedded model may ramble past 16 tokens; it has answered all the same.
            if (settings.kind, error.kind) != ("local", "cut-off"):
                raise ProviderError(
                    f"{model.name} gave no usable reply to a one-line prompt ({error.detail}); "
                    "check [proposer] model and max_tokens"
                ) from error
        return f"{model.name} answers"


class ModelProposer:
    """Asks a model for changes in the form that suits both it and the solver."""

    def __init__(
        self, model: Model, settings: ProposerSettings, spent: Callable[[], float] = lambda: 0.0
    ) -> None:
        self._form = settings.edits
        self._embedded = embedded = settings.kind == "local"
        retries, chars = settings.edit_retries, settings.prompt_chars
        if embedded:
            chars = min(chars, settings.context_tokens * CHARS_PER_TOKEN)
        self._sampler = Sampler(model, retries, prefill=embedded or settings.prefill)
        self._rewriter = Rewriter(model, retries, chars, prefill=embedded or settings.prefill)
        self._editor = Editor(model, "files" if self._form == "files" else "blocks", retries, chars)
        seconds, usd = 60 * settings.minutes_per_proposal, settings.usd_per_proposal
        limits = Limits(settings.steps_per_proposal, seconds, usd, chars)
        self._agent = Agent(model, limits, retries, spent, settings.native_tools and not embedded)

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        return self._suited(parent, brief).propose(parent, brief)

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        return self._suited(parent, brief).repair(parent, draft, error, brief)

    def _suited(self, tree: Tree, brief: Brief) -> Proposer:
        editable = brief.solver.editable
        if self._form == "auto" and self._embedded:
            return self._sampler if formulas_of(tree, editable) else self._rewriter
        if self._form in ("auto", "agent"):
            return self._agent
        if self._form == "formulas":
            return self._sampler
        if self._form == "regions" and not regions_of(tree, editable):
            raise UsageError(
                'edits = "regions", but the solver marks none; put code between '
                "`# rsi:begin NAME` and `# rsi:end`, or remove [proposer] edits"
            )
        return self._rewriter if self._form in ("regions", "functions") else self._editor


@dataclass(frozen=True)
class _Pair:
    """The usual proposer for routine edits, and the strong one when progress has stalled."""

    usual: Proposer
    strong: Proposer

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        if not brief.fresh_start:
            return self.usual.propose(parent, brief)
        draft = self.strong.propose(parent, brief)
        return replace(draft, method=(*draft.method, "strong model"))

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        author = self.strong if brief.fresh_start else self.usual
        return author.repair(parent, draft, error, brief)


@dataclass
class _Tally:
    """Passes calls on to an account, and keeps their total."""

    account: Account
    _usd: float = 0.0

    def spent(self) -> float:
        return self._usd

    def reserve(self, model: str, request: str, usd: float) -> int:
        return self.account.reserve(model, request, usd)

    def settle(self, call: int, receipt: Receipt) -> None:
        self._usd += receipt.usd
        self.account.settle(call, receipt)


def _command(
    settings: ProposerSettings, account: Account, private: Sequence[Path], stop: Event
) -> Command:
    launch, price = prepare(settings, private, os.environ), None
    if settings.preset == "codex":  # it reports tokens, not dollars
        price = find_price(settings, Endpoint(DEFAULT_URLS["openai"]))
    return Command(settings, launch, account, stop, PRESETS.get(settings.preset or ""), price)
