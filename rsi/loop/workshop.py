"""Supplies practice with proposals that are new and that run."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import structlog

from rsi.errors import OutOfMoney, Stopped
from rsi.loop.catalogue import Catalogue, Offer
from rsi.loop.desk import Desk
from rsi.loop.scorer import Scorer
from rsi.loop.search import Search
from rsi.loop.smoke import Suspect, new_failures
from rsi.propose.proposer import Draft, ProposalFailed, Proposer
from rsi.stats.plan import Job, Outcome
from rsi.stats.practice import Practice
from rsi.stats.rig import RanDry, Standing
from rsi.store.proposals import Proposal
from rsi.store.runs import Purpose, StoredRun
from rsi.text import one_line
from rsi.trees.tree import Tree

log = structlog.get_logger()

PATIENCE = 5
"""Fruitless attempts in a row, after which a round asks no more."""

EMBEDDED_PATIENCE = 24  # it often repeats itself, and costs nothing

_Attempt = Offer | Draft | ProposalFailed | None


@dataclass
class Workshop(AbstractContextManager["Workshop"]):
    desk: Desk
    scorer: Scorer
    catalogue: Catalogue
    proposer: Proposer | None
    offers: deque[Offer]
    _crashes: deque[tuple[Proposal, StoredRun]] = field(default_factory=deque)
    _repairs: set[int] = field(default_factory=set)
    _attempts: dict[int, bool] = field(default_factory=dict)  # whether each proposal was usable
    _exhausted: bool = False
    _in_hand: int = 0
    _seconds: float = 0.0
    _runs: int = 0  # those that writing and vetting took

    def __post_init__(self) -> None:
        proposer = self.proposer
        self._search = proposer and Search(self.desk, self.scorer, self.catalogue, proposer)
        embedded = self.desk.setup.settings.proposer.kind == "local"
        self._patience = EMBEDDED_PATIENCE if embedded else PATIENCE
        self._overlaps = self.desk.setup.settings.proposes_while_scoring

    def __exit__(self, *_: object) -> None:
        self.desk.practice_over = True
        if self._search and self._search.ahead:
            self._search.ahead.abandon()

    def propose(self, line: Tree, on_trial: Sequence[Standing[Tree]]) -> Tree | None:
        """The next proposal; None if this attempt came to nothing."""
        if self._ran_dry:
            raise RanDry
        summaries = self.catalogue.summaries(on_trial)
        if self._crashes:
            crashed, crash = self._crashes.popleft()
            proposal = self._repair(crashed, crash, summaries)
            self._attempts.pop(crashed.number, None)  # the two are one attempt
        else:
            proposal = self._attempt(line, partial(self._write, line, summaries))
        usable = proposal.fingerprint is not None
        if "tuner" not in proposal.method:  # free, and no sign of how the model is doing
            self._attempts[proposal.number] = usable
        if not usable:
            _report(proposal)
        return self.catalogue.tree(str(proposal.tree)) if usable else None

    def vet(self, trees: Sequence[Tree]) -> list[Tree]:
        """Those that do not crash on arrival."""
        tasks = self.desk.setup.suite.names("practice")
        untried = [tree for tree in trees if not self._has_run(tree)]
        with self._charged_to_proposals():
            crashed = self._weed(
                [
                    Suspect.on_fresh_instances(tree, self.catalogue.parent(tree), tasks)
                    for tree in untried
                ]
            )
        return [tree for tree in trees if tree not in crashed]

    def measure(self, practice: Practice[Tree], jobs: Sequence[Job[Tree]]) -> list[Outcome]:
        """Makes practice's runs, and has the next proposal written meanwhile."""
        if not (self._overlaps and (search := self._search)):
            return self.scorer.measure(Purpose.PRACTICE)(jobs)
        if search.may_write_ahead and self._will_want_another(len(jobs)):
            with self._charged_to_proposals():
                search.write_ahead(practice.line, self.catalogue.summaries(practice.on_trial))
        outcomes = self.scorer.measure(Purpose.PRACTICE)(jobs)
        if search.ahead:
            with self._charged_to_proposals():
                search.ahead.attend()
        return outcomes

    def keep_leftover(self, line: Tree) -> None:
        """A proposal that practice did not get to is paid for, so it waits for the next round."""
        search = self._search
        with suppress(RanDry):
            proposal = self._attempt(line, lambda: search.take_ahead(line) if search else None)
            if proposal.fingerprint:
                self.offers.append(self.catalogue.offer_again(proposal))

    def observe(self, standing: Standing[Tree]) -> None:
        proposal = self.catalogue.note(standing)
        _report(proposal)
        if standing.fate == "crashed":
            self._reproduce(standing.proposal)

    def price(self) -> float:
        """Of one usable proposal, in runs."""
        count = max(sum(self._attempts.values()) + self._in_hand, 1)
        calls = self.desk.ledger.calls
        with self.desk.ledger.database.transaction():
            usd = calls.usd_in_round(self.desk.number, "proposer") - calls.usd_held()
        price = self.desk.allowance.price(self._seconds / count, usd / count)
        return max(price, self._runs / count)

    @property
    def _ran_dry(self) -> bool:
        latest = list(islice(reversed(self._attempts.values()), self._patience))
        fruitless = len(latest) == self._patience and not any(latest) and not self._crashes
        return self._exhausted or fruitless

    def _will_want_another(self, runs_first: int) -> bool:
        if self.offers or self._ran_dry or self.desk.journal.retracing:
            return False
        allowance, dearest = self.desk.allowance, self.desk.ledger.calls.dearest
        wanted = allowance.practice_left() - runs_first > 2 * (self.price() + runs_first)
        # A solver's call must not have to wait for what the proposer's call holds.
        return wanted and allowance.affords(runs_first, 2 * dearest)

    @contextmanager
    def _charged_to_proposals(self) -> Iterator[None]:
        start, runs_before = time.monotonic(), self.desk.allowance.runs
        yield
        self._seconds += time.monotonic() - start
        self._runs += self.desk.allowance.runs - runs_before

    def _write(self, line: Tree, on_trial: tuple[str, ...]) -> _Attempt:
        if self.offers:
            return self.offers.popleft()
        return self._search.write(line, on_trial) if self._search else None

    def _repair(self, proposal: Proposal, crash: StoredRun, on_trial: tuple[str, ...]) -> Proposal:
        parent, draft = self.catalogue.tree(proposal.parent), self.catalogue.draft(proposal)
        error = f"{crash.error}\n{crash.log}".strip()

        def repair() -> _Attempt:
            return self._search.repair(parent, draft, error, on_trial) if self._search else None

        repaired = self._attempt(parent, repair)
        self._repairs.add(repaired.number)
        return repaired

    def _attempt(self, parent: Tree, write: Callable[[], _Attempt]) -> Proposal:
        """Stored as soon as it is paid for, so that a resumed round does not ask again."""
        allowance, journal = self.desk.allowance, self.desk.journal
        start, runs_before = time.monotonic(), allowance.runs

        def store(attempt: _Attempt) -> tuple[int | None, float, int]:
            number = self._store(parent, attempt)
            return number, time.monotonic() - start, allowance.runs - runs_before

        number, seconds, runs = journal.recall_stored("proposal", partial(self._try, write), store)
        self._seconds += seconds
        self._runs += runs
        if number is None:
            self._exhausted = True
            raise RanDry
        return self.desk.ledger.proposals.get(number)

    def _try(self, write: Callable[[], _Attempt]) -> _Attempt:
        try:
            return write()
        except ProposalFailed as failure:
            return failure
        except OutOfMoney as cap:
            self.desk.reach_cap(str(cap))
        except Stopped:
            if self.desk.told_to_stop() or not self.desk.allowance.practice_expired():
                raise
        return None

    def _store(self, parent: Tree, attempt: _Attempt) -> int | None:
        match attempt:
            case Offer():
                return self.catalogue.add_offer(parent, attempt)
            case Draft():
                self._in_hand = attempt.in_hand
                self.catalogue.add_steps(attempt.steps)
                return self.catalogue.add(parent, attempt)
            case ProposalFailed():
                self.catalogue.add_steps(attempt.steps)
                return self.catalogue.add_failure(parent, attempt.kind, attempt.detail)
        return None

    def _has_run(self, tree: Tree) -> bool:
        """Under its writer's own tools."""
        return self.desk.ledger.runs.any_valid(tree.id, self.desk.round.conditions, Purpose.PROBE)

    def _reproduce(self, tree: Tree) -> None:
        """Practice traced failures to this proposal; a repair needs one that is its alone."""
        for run in reversed(list(self.scorer.practice_failures)[-3:]):
            if self._weed([Suspect(tree, self.catalogue.parent(tree), [(run.task, run.seed)])]):
                return

    def _weed(self, suspects: Sequence[Suspect]) -> dict[Tree, StoredRun]:
        """Record those that crash, and have them repaired."""
        crashes, proposals = new_failures(self.scorer, suspects), self.desk.ledger.proposals
        for tree, crash in crashes.items():
            proposal = self.catalogue.find(tree)
            proposals.set_fate(proposal.number, "crashed", crash.error)
            _report(proposals.get(proposal.number))
            if proposal.number in self._attempts:
                self._attempts[proposal.number] = False
            mendable = proposal.number not in self._repairs and "tuner" not in proposal.method
            if self.proposer and mendable:
                self._crashes.append((proposal, crash))
        return crashes


def _report(proposal: Proposal) -> None:
    summary = f": {proposal.summary}" if proposal.summary else ""
    detail = f" ({one_line(proposal.detail)})" if proposal.detail else ""
    log.info(f"Proposal {proposal.number} {proposal.fate}{detail}{summary}")
