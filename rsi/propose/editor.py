"""The proposer for capable models: it shows the solver, and takes blocks or whole files."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from rsi.models.chat import Message, Model, Request
from rsi.propose.asking import converse
from rsi.propose.bounds import require_change
from rsi.propose.drafts import Crash, default_summary, repaired
from rsi.propose.edits import Rewrite, apply_edits
from rsi.propose.prompts import Listing, clip, listing, render, shortened
from rsi.propose.proposer import Brief, Draft, ProposalFailed
from rsi.propose.regions import regions_of
from rsi.propose.replies import read_reply
from rsi.trees.tree import Tree

SMALLEST_PROMPT = 4_000


@dataclass(frozen=True)
class Editor:
    model: Model
    form: Literal["blocks", "files"]
    retries: int
    chars: int

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        return self._edit(parent, brief, None, ())

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        changed = draft.tree.changes_since(parent)
        mended = self._edit(draft.tree, brief, Crash(draft.summary, error), changed)
        return repaired(parent, draft, mended)

    def _edit(self, base: Tree, brief: Brief, crash: Crash | None, first: Collection[str]) -> Draft:
        chars = self.chars
        while True:
            request, shown = self._request(base, brief, crash, first, chars * 7 // 8)
            try:
                read = partial(_read, base, brief, shown)
                return converse(self.model, request, read, self.retries, chars // 8)
            except ProposalFailed as failure:
                # Few servers say how much context they have until a prompt overflows it.
                chars = sum(len(message.content) for message in request.messages) // 2
                if failure.kind != "too-long" or chars < SMALLEST_PROMPT:
                    raise

    def _request(
        self, base: Tree, brief: Brief, crash: Crash | None, first: Collection[str], chars: int
    ) -> tuple[Request, Listing]:
        brief = shortened(brief, chars)
        crash = crash and Crash(crash.summary, clip(crash.error, chars // 12))
        marked = bool(regions_of(base, brief.solver.editable))
        standing = render("standing", brief=brief, form=self.form, marked=marked)
        situation = partial(render, "situation", brief=brief, crash=crash)
        shown = listing(base, brief, chars - len(standing) - len(situation(listing=None)), first)
        messages = (Message("system", standing), Message("user", situation(listing=shown)))
        return Request(messages), shown


def _read(base: Tree, brief: Brief, shown: Listing, reply: str) -> Draft:
    solver = brief.solver
    answer = read_reply(reply, base, solver.editable)
    tree = apply_edits(base, answer.edits, solver.editable)
    seen = {excerpt.path for excerpt in shown.shown if excerpt.whole}
    for edit in answer.edits:
        if isinstance(edit, Rewrite) and edit.path in base and edit.path not in seen:
            raise ProposalFailed("bad-edit", f"{edit.path} was not shown whole, so use blocks")
    require_change(base, tree, solver)
    return Draft(tree, answer.summary or default_summary(base, tree), clip(answer.prose, 8_000))
