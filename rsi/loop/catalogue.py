"""The ledger's proposals, as practice knows them: by their trees."""

import json
from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass, replace
from functools import cache, cached_property

from rsi.propose.bounds import fingerprint
from rsi.propose.lessons.distil import abridged
from rsi.propose.proposer import Draft, Forecast, Option, Step
from rsi.propose.replies import without_summary
from rsi.stats.rig import Standing
from rsi.store.ledger import Ledger
from rsi.store.proposals import UNTRIED, Proposal
from rsi.text import counted, one_line, signed
from rsi.trees.merge import cherry_pick
from rsi.trees.tree import Tree

OVERTAKEN = "the solver has changed in the same place"
_PARSED = "code hashes"


@dataclass(frozen=True)
class Offer:
    """A change that is written already: the user's own, or one that lost its turn."""

    parent: Tree
    draft: Draft
    was: Proposal | None = None


class Catalogue:
    def __init__(self, ledger: Ledger, round: int, conditions: str, incumbent: Tree) -> None:
        self._ledger, self._round, self._conditions = ledger, round, conditions
        self.incumbent = incumbent
        self.tree = cache(ledger.trees.load)
        self._parents: dict[Tree, Tree] = {}

    def save(self, tree: Tree) -> str:
        return self._ledger.trees.save(tree, near=self.incumbent)

    def add(self, parent: Tree, draft: Draft, *, may_repeat: bool = False) -> int:
        """Let a draft in to practice, unless the same code has been scored before."""
        if twin := self.twin(parent, draft.tree, may_repeat=may_repeat):
            status = {"fate": "duplicate", "detail": twin}
        else:
            status = {"fate": "on trial", "fingerprint": fingerprint(draft.tree, self._parsed)}
            self._parents.pop(draft.tree, None)
        return self._ledger.proposals.add(
            self._round,
            parent=self.save(parent),
            tree=self.save(draft.tree),
            summary=one_line(draft.summary),
            reasoning=without_summary(draft.reasoning),
            odds=json.dumps(asdict(draft.odds)) if draft.odds else None,
            method=json.dumps(draft.method),
            lessons=json.dumps(draft.lessons),
            **status,
        )

    def twin(self, parent: Tree, tree: Tree, *, may_repeat: bool = False) -> str | None:
        code = fingerprint(tree, self._parsed)
        if not may_repeat and (number := self._ledger.proposals.twin(code, self._conditions)):
            return f"the same code as proposal {number}"
        known = any(code == fingerprint(each, self._parsed) for each in (parent, self.incumbent))
        return "the same code as the solver has" if known else None

    @cached_property
    def _parsed(self) -> dict[str, str]:
        """The incumbent's part is stored, since parsing a large solver would outweigh a round."""
        parsed: dict[str, str] = self._ledger.database.note(_PARSED) or {}
        before = len(parsed)
        fingerprint(self.incumbent, parsed)
        if len(parsed) > before:
            own = {
                file.id: parsed[file.id] for file in self.incumbent.values() if file.id in parsed
            }
            self._ledger.database.set_note(_PARSED, own)
        return parsed

    def add_steps(self, steps: Iterable[Step]) -> None:
        self._ledger.proposals.add_steps(astuple(abridged(step)) for step in steps)

    def add_failure(self, parent: Tree, kind: str, detail: str) -> int:
        return self._ledger.proposals.add(
            self._round, parent=self.save(parent), fate=kind, detail=detail
        )

    def add_offer(self, line: Tree, offer: Offer) -> int:
        if offer.was:
            self._ledger.proposals.set_fate(offer.was.number, UNTRIED)
        merged = cherry_pick(line, offer.parent, offer.draft.tree)
        if merged is None:
            return self.add_failure(line, "conflicted", OVERTAKEN)
        return self.add(line, replace(offer.draft, tree=merged), may_repeat=True)

    def offer_again(self, proposal: Proposal) -> Offer:
        return Offer(self.tree(proposal.parent), self.draft(proposal), proposal)

    def draft(self, proposal: Proposal) -> Draft:
        return Draft(
            self.tree(str(proposal.tree)),
            proposal.summary,
            proposal.reasoning,
            odds=forecast_of(proposal),
            method=proposal.method,
            lessons=proposal.lessons,
        )

    def find(self, tree: Tree) -> Proposal:
        return self._ledger.proposals.with_tree(tree.id)

    def parent(self, proposal: Tree) -> Tree:
        if proposal not in self._parents:
            self._parents[proposal] = self.tree(self.find(proposal).parent)
        return self._parents[proposal]

    def merge(self, base: Tree, proposal: Tree) -> Tree | None:
        return cherry_pick(base, self.parent(proposal), proposal)

    def summaries(self, standings: Iterable[Standing[Tree]]) -> tuple[str, ...]:
        return tuple(self.find(standing.proposal).summary for standing in standings)

    def note(self, standing: Standing[Tree], fate: str | None = None) -> Proposal:
        """Record where a proposal stands."""
        detail = f"{signed(standing.gain)} in {counted(standing.runs, 'practice run')}"
        if standing.saving:
            detail += f", saving {standing.saving:.0%}"
        number = self.find(standing.proposal).number
        self._ledger.proposals.set_fate(number, fate or standing.fate, detail)
        return self._ledger.proposals.get(number)


def forecast_of(proposal: Proposal) -> Forecast | None:
    if not (odds := proposal.odds):
        return None
    return Forecast(tuple(Option(**option) for option in odds["options"]), odds["pick"])
