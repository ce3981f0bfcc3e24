"""Asks a model until its reply makes a draft, a bounded number of times."""

from collections.abc import Callable
from dataclasses import replace

from rsi.models.chat import BadReply, Message, Model, Request
from rsi.propose.markdown import without_thought
from rsi.propose.prompts import clip, render
from rsi.propose.proposer import Draft, ProposalFailed


def ask(model: Model, request: Request) -> tuple[str, ...]:
    try:
        return model.complete(request).texts
    except BadReply as error:
        raise ProposalFailed(error.kind, error.detail) from error


def converse(
    model: Model, request: Request, read: Callable[[str], Draft], retries: int, chars: int
) -> Draft:
    """A retry adds only the last reply and its fault, in about `chars`, so prompts never grow."""
    opening = request.messages
    for _ in range(retries):
        reply = ask(model, request)[0]
        try:
            return read(reply)
        except ProposalFailed as failure:
            said = clip(request.prefill + without_thought(reply), chars * 2 // 3).strip() or "…"
            fault = render("retry", fault=clip(failure.detail, chars // 3))
            messages = (*opening, Message("assistant", said), Message("user", fault))
            request = replace(request, messages=messages)
    return read(ask(model, request)[0])
