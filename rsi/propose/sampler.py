"""The proposer for the smallest models: it samples one-line formulas, a batch at a time."""

import re
from collections import Counter, deque
from dataclasses import dataclass, field, replace

from rsi.errors import UsageError
from rsi.models.chat import Message, Model, Request
from rsi.propose.asking import ask
from rsi.propose.drafts import Crash
from rsi.propose.formulas import Formula, expression_in, flaw, formulas_of
from rsi.propose.markdown import without_thought
from rsi.propose.prompts import clip, render, short_statement
from rsi.propose.proposer import Brief, Draft, ProposalFailed
from rsi.propose.text import readable
from rsi.text import one_line
from rsi.trees.tree import Tree

BATCH = 8
MOST_TOKENS = 48
TEMPERATURE = 1.0
STATEMENT_CHARS = 600

Key = tuple[str, str, str]


@dataclass
class Sampler:
    model: Model
    retries: int
    prefill: bool  # whether the model can be made to start in the middle of its reply
    turn: int | None = None
    waiting: deque[tuple[Key, str]] = field(default_factory=deque)
    seen: set[tuple[Key, str]] = field(default_factory=set)

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        # A formula that is told more can decide more, so it goes first.
        formulas = sorted(_formulas(parent, brief), key=lambda formula: -len(formula.arguments))
        failure = ProposalFailed("no-change", "every formula in the batch had been tried before")
        for _ in range(self.retries + 1):
            if draft := self._hand_out(parent, formulas, brief):
                return draft
            self.turn = _least_tried(formulas, brief) if self.turn is None else self.turn + 1
            formula = formulas[self.turn % len(formulas)]
            try:
                batch = self._sample(formula, brief, None)
            except ProposalFailed as error:
                failure = error
            else:
                self.waiting.extend((formula.key, expression) for expression in batch)
        if draft := self._hand_out(parent, formulas, brief):
            return draft
        raise failure

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        before = {formula.key: formula.expression for formula in _formulas(parent, brief)}
        for formula in _formulas(draft.tree, brief):
            if formula.expression == before.get(formula.key):
                continue
            crash = Crash(draft.summary, clip(error, 300))
            for expression in self._sample(formula, brief, crash):
                if expression not in (formula.expression, before.get(formula.key)):
                    self.seen.add((formula.key, expression))
                    return _draft(draft.tree, formula, expression)
        raise ProposalFailed("no-change", "the repair gave no new formula")

    def _hand_out(self, parent: Tree, formulas: list[Formula], brief: Brief) -> Draft | None:
        by_key = {formula.key: formula for formula in formulas}
        told = _summaries(brief)
        while self.waiting:
            key, expression = sample = self.waiting.popleft()
            formula = by_key.get(key)
            if not formula or sample in self.seen or expression == formula.expression:
                continue
            self.seen.add(sample)
            draft = _draft(parent, formula, expression)
            if draft.summary not in told and not flaw(formula, expression):
                return replace(draft, in_hand=len(set(self.waiting) - self.seen))
        return None

    def _sample(self, formula: Formula, brief: Brief, crash: Crash | None) -> list[str]:
        head = readable(formula.head)
        prompt = render(
            "formula",
            statement=short_statement(brief, STATEMENT_CHARS, goal_only=True),
            formula=formula,
            code=f"{clip(head, 2_000)}\n{formula.indent}return {formula.expression}",
            steer=clip(brief.steer, STATEMENT_CHARS),
            crash=crash,
        )
        request = Request((Message("user", prompt),))
        if self.prefill:
            request = Request(
                request.messages,
                max_tokens=MOST_TOKENS,
                temperature=TEMPERATURE,
                stop=("\n", "#"),  # a comment would only cost time
                prefill=f"```python\n{formula.head[0]}\n{formula.indent}return",
                choices=BATCH // 4 if crash else BATCH,
            )
        found = [_expression(text) for text in ask(self.model, request)]
        flaws = [flaw(formula, text) if text else "it does not parse" for text in found]
        if all(flaws):
            raise ProposalFailed(
                "bad-edit", f"no usable formula for {formula.piece.name}: {flaws[0]}"
            )
        return [text for text, fault in zip(found, flaws, strict=True) if text and not fault]


def _formulas(tree: Tree, brief: Brief) -> list[Formula]:
    if formulas := formulas_of(tree, brief.solver.editable):
        return formulas
    raise UsageError(
        'edits = "formulas", but the solver has none; put a `return` line between '
        "`# rsi:begin NAME` and `# rsi:end`, or remove [proposer] edits"
    )


def _summaries(brief: Brief) -> set[str]:
    return {*brief.on_trial, *(attempt.summary for attempt in brief.tried)}


def _least_tried(formulas: list[Formula], brief: Brief) -> int:
    """Where a round takes up the rotation, so that short rounds still reach every formula."""
    tries = Counter(summary.partition(":")[0] for summary in _summaries(brief))
    return min(range(len(formulas)), key=lambda at: tries[formulas[at].piece.name])


def _expression(reply: str) -> str | None:
    """A reply is the expression itself, or else the model ignored the prefill and wrote more."""
    text = without_thought(reply).strip()
    returns = re.findall(r"(?:^[ \t]*|`)return\b([^`\n]*)", text, re.MULTILINE)
    bare = re.sub(r"^`+(\w*\n)?|`+$", "", text)
    return expression_in(returns[-1] if returns else bare)


def _draft(base: Tree, formula: Formula, expression: str) -> Draft:
    summary = one_line(f"{formula.piece.name}: return {expression}", 300)
    return Draft(formula.filled(base, expression), summary)
