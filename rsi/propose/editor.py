"""The one-shot proposer: it shows the solver, and takes blocks or whole files."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from rsi.models.chat import Model, Request
from rsi.propose.asking import converse
from rsi.propose.bounds import require_change
from rsi.propose.drafts import REASONING_CHARS, Crash, default_summary, repaired
from rsi.propose.edits import Rewrite, apply_edits
from rsi.propose.opening import Opening, narrowing, opening
from rsi.propose.prompts import clip
from rsi.propose.proposer import Brief, Draft, ProposalFailed
from rsi.propose.replies import read_reply
from rsi.trees.tree import Tree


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
        def ask(opened: Opening) -> Draft:
            read = partial(read_draft, base, brief, opened)
            room = opened.chars // 8
            return converse(self.model, Request(opened.messages), read, self.retries, room)

        opened = partial(opening, base, brief, self.form, crash, first)
        return narrowing(self.chars * 7 // 8, opened, ask)


def read_draft(base: Tree, brief: Brief, opened: Opening, reply: str) -> Draft:
    solver = brief.solver
    answer = read_reply(reply, base, solver.editable)
    tree = apply_edits(base, answer.edits, solver.editable)
    seen = {excerpt.path for excerpt in opened.listing.shown if excerpt.whole}
    for edit in answer.edits:
        if isinstance(edit, Rewrite) and edit.path in base and edit.path not in seen:
            raise ProposalFailed("bad-edit", f"{edit.path} was not shown whole, so use blocks")
    require_change(base, tree, solver)
    return Draft(
        tree, answer.summary or default_summary(base, tree), clip(answer.prose, REASONING_CHARS)
    )
