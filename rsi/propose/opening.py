"""The first prompt to a capable model, made to fit its context."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from rsi.models.chat import Message
from rsi.propose.drafts import Crash
from rsi.propose.prompts import Listing, clip, listing, render, shortened
from rsi.propose.proposer import Brief, Draft, ProposalFailed
from rsi.propose.regions import regions_of
from rsi.trees.tree import Tree

Form = Literal["agent", "blocks", "files", "command"]

SMALLEST_PROMPT = 3_500


@dataclass(frozen=True)
class Opening:
    standing: str  # the same from call to call, so that a provider can cache it
    situation: str
    listing: Listing
    chars: int  # the room that it was given

    @property
    def messages(self) -> tuple[Message, ...]:
        return Message("system", self.standing), Message("user", self.situation)


def opening(
    base: Tree, brief: Brief, form: Form, crash: Crash | None, first: Collection[str], chars: int
) -> Opening:
    """`first` are the files to show before all others."""
    crash = crash and Crash(crash.summary, clip(crash.error, chars // 12))
    marked = bool(regions_of(base, brief.solver.editable))
    standing = render("standing", brief=shortened(brief, chars), form=form, marked=marked)
    for share in (chars, chars // 2, chars // 4, chars // 8):
        told = shortened(brief, share)
        situation = partial(render, "situation", brief=told, crash=crash)
        if (room := chars - len(standing) - len(situation(listing=None))) >= chars // 4:
            break
    if form == "command":  # it has the files themselves
        return Opening(standing, situation(listing=None), Listing((), (), 0), chars)
    shown = listing(base, told, room, first)
    return Opening(standing, situation(listing=shown), shown, chars)


def narrowing(
    chars: int, write: Callable[[int], Opening], ask: Callable[[Opening], Draft]
) -> Draft:
    """Few servers say how much context they have until a prompt overflows it."""
    while True:
        opened = write(chars)
        try:
            return ask(opened)
        except ProposalFailed as failure:
            chars = (len(opened.standing) + len(opened.situation)) * 7 // 16
            if failure.kind != "too-long" or chars < SMALLEST_PROMPT:
                raise
