"""Decides who writes the next proposal, from which parent, and with what evidence."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from rsi.errors import OutOfMoney
from rsi.loop.ahead import Ahead
from rsi.loop.brief import Briefer
from rsi.loop.catalogue import OVERTAKEN, Catalogue
from rsi.loop.commission import Commission
from rsi.loop.desk import Desk
from rsi.loop.evidence.lab import PracticeLab
from rsi.loop.evidence.survey import Survey, Surveyed
from rsi.loop.scorer import Scorer
from rsi.propose.proposer import Brief, Draft, ProposalFailed, Proposer
from rsi.propose.tuner import constants_of, tune
from rsi.store.record import Round
from rsi.trees.merge import cherry_pick
from rsi.trees.tree import Tree

_TUNERS_MEMORY = 500  # proposals
_NEAR_MISSES = 3


def is_stalled(rounds: Sequence[Round], patience: int) -> bool:
    """True once in every `patience` rounds that tried proposals, and kept and folded none."""
    tried = [round for round in rounds if round.proposals or round.generation]
    idle = list(takewhile(lambda r: not (r.generation or "folded" in r.proposals), tried[::-1]))
    return bool(idle) and len(idle) % patience == 0


class Search:
    def __init__(
        self, desk: Desk, scorer: Scorer, catalogue: Catalogue, proposer: Proposer
    ) -> None:
        self._desk, self._scorer, self._catalogue = desk, scorer, catalogue
        self._proposer, self._settings = proposer, desk.setup.settings.proposer
        self._briefer = Briefer(desk, catalogue)
        self._fresh = is_stalled(desk.record.rounds, self._settings.stall_rounds)
        self._near_misses = desk.ledger.proposals.near_misses(_NEAR_MISSES if self._fresh else 0)
        self._surveyed = Surveyed()
        self.ahead: Ahead | None = None
        self._taken = self._overtaken = 0

    def write(self, line: Tree, on_trial: tuple[str, ...]) -> Draft | None:
        """None if there is no one left to ask."""
        (made, tuned), share = self._count(), self._settings.tune_share
        alone = share == 1 or bool(self._desk.cap and tuned)
        due = alone or tuned + 1 <= share * (made + 1)
        if (draft := self._tune(line, on_trial) if due else None) or alone:
            return draft
        try:
            return self.take_ahead(line) or self._commission(line, on_trial).draft()
        except OutOfMoney as cap:
            self._desk.reach_cap(str(cap))
            return self._tune(line, on_trial)

    @property
    def may_write_ahead(self) -> bool:
        """Not once more than one in ten have been written for a line that then moved on."""
        asks_a_model = self._settings.tune_share < 1 and not self._desk.cap
        return asks_a_model and not self.ahead and self._overtaken <= 1 + self._taken / 10

    def write_ahead(self, line: Tree, on_trial: tuple[str, ...]) -> None:
        self.ahead = Ahead(self._commission(line, on_trial))

    def take_ahead(self, line: Tree) -> Draft | None:
        """The draft that was begun earlier, if any, as a change to the line as it is now."""
        if not (ahead := self.ahead):
            return None
        self.ahead, self._taken = None, self._taken + 1
        draft = ahead.draft()
        if (tree := cherry_pick(line, ahead.commission.line, draft.tree)) is None:
            self._overtaken += 1
            raise ProposalFailed("conflicted", OVERTAKEN)
        return replace(draft, tree=tree)

    def repair(self, parent: Tree, draft: Draft, error: str, on_trial: tuple[str, ...]) -> Draft:
        if self.ahead:
            self.ahead.wait()  # a proposer does one thing at a time
        ask = partial(self._proposer.repair, parent, draft, error)
        mended = self._brief(parent, on_trial, ask).draft()
        return replace(mended, method=(*mended.method, "repair"))

    def _tune(self, line: Tree, on_trial: tuple[str, ...]) -> Draft | None:
        editable = self._desk.setup.settings.solver.editable
        if not (self._settings.tune_share and constants_of(line, editable)):
            return None
        tried = [each.summary for each in self._desk.ledger.proposals.latest(_TUNERS_MEMORY)]
        return tune(line, editable, tried, on_trial)

    def _parent(self, line: Tree, turn: int) -> tuple[Tree, str]:
        """In a fresh start, every second proposal builds on a near miss, if one fits the line."""
        parents = [
            (merged, proposal.summary)
            for proposal in (self._near_misses if turn % 2 else ())
            if (merged := self._catalogue.merge(line, self._catalogue.tree(str(proposal.tree))))
            and merged != line
        ]
        return parents[turn // 2 % len(parents)] if parents else (line, "")

    def _commission(self, line: Tree, on_trial: tuple[str, ...]) -> Commission:
        made, tuned = self._count()
        parent, near_miss = self._parent(line, turn=made - tuned)
        return self._brief(line, on_trial, partial(self._proposer.propose, parent), near_miss)

    def _brief(
        self,
        line: Tree,
        on_trial: tuple[str, ...],
        ask: Callable[[Brief], Draft],
        near_miss: str = "",
    ) -> Commission:
        survey = Survey(self._desk, self._scorer, line, self._surveyed)
        brief = self._briefer.plain(survey, on_trial)
        brief = replace(brief, fresh_start=self._fresh, near_miss=near_miss)
        lessons: tuple[str, ...] = ()
        if not self._settings.in_pieces or (self._fresh and self._settings.strong):
            brief = self._briefer.with_evidence(brief, survey)
            if not self._fresh:
                brief, lessons = self._briefer.with_history(brief)
        lab = PracticeLab(self._desk, self._scorer, self._catalogue, survey)
        return Commission(line, ask, brief, lessons, lab)

    def _count(self) -> tuple[int, int]:
        return self._desk.ledger.proposals.count(self._desk.number, "tuner")
