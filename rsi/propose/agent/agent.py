"""The proposer for capable models: it reads runs, reproduces a failure, edits and measures."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

from rsi.errors import OutOfMoney
from rsi.models.chat import Model
from rsi.propose.agent.bench import Bench
from rsi.propose.agent.files import Copy
from rsi.propose.agent.tools import Toolbox
from rsi.propose.agent.work import Limits, Work, work
from rsi.propose.bounds import require_change
from rsi.propose.drafts import REASONING_CHARS, Crash, default_summary, repaired
from rsi.propose.editor import read_draft
from rsi.propose.opening import Opening, narrowing, opening
from rsi.propose.prompts import clip, render
from rsi.propose.proposer import Brief, Draft, Forecast, ProposalFailed
from rsi.propose.replies import summary_of
from rsi.trees.tree import Tree


@dataclass
class Agent:
    model: Model
    limits: Limits
    retries: int
    spent: Callable[[], float]
    native: bool

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        return self._edit(parent, brief, None, (), None)

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        changed, crash = draft.tree.changes_since(parent), Crash(draft.summary, error)
        return repaired(parent, draft, self._edit(draft.tree, brief, crash, changed, draft.odds))

    def _edit(
        self,
        base: Tree,
        brief: Brief,
        crash: Crash | None,
        first: Collection[str],
        odds: Forecast | None,
    ) -> Draft:
        # Half of the room is left for the conversation.
        opened = partial(opening, base, brief, "agent", crash, first)
        attempt = partial(self._work, base, brief, odds, self.spent() + self.limits.usd)
        return narrowing(self.limits.chars // 2, opened, attempt)

    def _work(
        self, base: Tree, brief: Brief, odds: Forecast | None, usd_at_most: float, opened: Opening
    ) -> Draft:
        copy = Copy(base, base, brief.solver)
        bench = Bench(copy, brief.lab, odds) if brief.lab else None
        listener = _Listener(copy, bench, partial(read_draft, base, brief, opened), self.retries)
        try:
            done = work(
                self.model,
                opened.messages,
                Toolbox([*copy.tools(), *(bench.tools() if bench else ())]),
                replace(self.limits, usd=max(usd_at_most - self.spent(), 0)),
                native=self.native,
                spent=self.spent,
                objection=listener.objection,
                clock=brief.clock,
            )
        except OutOfMoney as cap:
            if not (bench and bench.has_run_its_change):
                raise
            done = Work("over-budget", str(cap), (), (), self.native)
        self.native = done.native
        try:
            return _draft(done, listener)
        except ProposalFailed as failure:
            failure.steps = done.steps
            raise


@dataclass
class _Listener:
    """Hears a reply that calls no tool: it ends the work, or it holds the edit as text."""

    copy: Copy
    bench: Bench | None
    read: Callable[[str], Draft]
    retries: int
    summary: str = ""
    failure: ProposalFailed | None = None

    def objection(self, text: str) -> str | None:
        if self.copy.tree != self.copy.base:  # so code in the reply is only a quotation
            self.summary = summary_of(text.split("\n"))
            return self.bench.refusal() if self.bench else None
        try:
            draft = self.read(text)
            self.copy.tree, self.summary = draft.tree, draft.summary
        except ProposalFailed as failure:
            self.retries -= 1
            if self.retries >= 0:
                return render("unchanged", fault=failure.detail)
            self.failure = failure
        return None


def _draft(done: Work, listener: _Listener) -> Draft:
    copy, bench = listener.copy, listener.bench
    if listener.failure:
        raise listener.failure
    if done.ending != "finished" and not (bench and bench.has_run_its_change):
        raise ProposalFailed(done.ending, done.detail)
    require_change(copy.base, copy.tree, copy.solver)
    odds = bench.odds if bench else None
    summaries = [
        bench.summary if bench else "",
        listener.summary,
        odds.picked.summary if odds else "",
    ]
    return Draft(
        copy.tree,
        next(filter(None, summaries), default_summary(copy.base, copy.tree)),
        clip("\n\n".join(filter(str.strip, done.said)), REASONING_CHARS),
        odds=odds,
        steps=done.steps,
        method=("tools",) if done.steps else (),
    )
