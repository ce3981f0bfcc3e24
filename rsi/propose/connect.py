"""Chooses the proposer that the settings and the solver call for."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from rsi.errors import UsageError
from rsi.models.call import Account
from rsi.models.chat import BadReply, Message, Model, ProviderError, Request
from rsi.models.connect import connect
from rsi.propose.command import Command
from rsi.propose.editor import Editor
from rsi.propose.formulas import formulas_of
from rsi.propose.launch import prepare
from rsi.propose.prompts import render
from rsi.propose.proposer import Brief, Draft, Proposer
from rsi.propose.regions import regions_of
from rsi.propose.rewriter import Rewriter
from rsi.propose.sampler import Sampler
from rsi.settings.proposer import ProposerSettings
from rsi.trees.tree import Tree

CHARS_PER_TOKEN = 2  # code takes nearer 3, which leaves room for the reply


@contextmanager
def open_proposer(
    settings: ProposerSettings, account: Account, private: Sequence[Path], stop: Event
) -> Iterator[Proposer]:
    """`private` is what a command may not read; its first path is the workspace."""
    if settings.kind == "command":
        yield _command(settings, account, private, stop)
    else:
        with connect(settings, account, stop) as model:
            yield ModelProposer(model, settings)


def probe(
    settings: ProposerSettings, account: Account, private: Sequence[Path], stop: Event
) -> str:
    """The cheapest real try of the proposer, told in one line."""
    if settings.kind == "command":
        return _command(settings, account, private, stop).probe()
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

    def __init__(self, model: Model, settings: ProposerSettings) -> None:
        self._form = settings.edits
        self._embedded = embedded = settings.kind == "local"
        retries, chars = settings.edit_retries, settings.prompt_chars
        if embedded:
            chars = min(chars, settings.context_tokens * CHARS_PER_TOKEN)
        self._sampler = Sampler(model, retries, prefill=embedded or settings.prefill)
        self._rewriter = Rewriter(model, retries, chars, prefill=embedded or settings.prefill)
        self._editor = Editor(model, "files" if self._form == "files" else "blocks", retries, chars)

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        return self._suited(parent, brief).propose(parent, brief)

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        return self._suited(parent, brief).repair(parent, draft, error, brief)

    def _suited(self, tree: Tree, brief: Brief) -> Proposer:
        editable = brief.solver.editable
        if self._form == "auto" and self._embedded:
            return self._sampler if formulas_of(tree, editable) else self._rewriter
        if self._form == "formulas":
            return self._sampler
        if self._form == "regions" and not regions_of(tree, editable):
            raise UsageError(
                'edits = "regions", but the solver marks none; put code between '
                "`# rsi:begin NAME` and `# rsi:end`, or remove [proposer] edits"
            )
        return self._rewriter if self._form in ("regions", "functions") else self._editor


def _command(
    settings: ProposerSettings, account: Account, private: Sequence[Path], stop: Event
) -> Command:
    return Command(settings, prepare(settings, private, os.environ), account, stop)
