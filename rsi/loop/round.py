"""One round: read the incumbent, practise, file odds, pass ready_guard, face the gate.

Playing an interrupted round again retraces it from the ledger, and pays only for what is missing.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property, partial

import structlog

from rsi.errors import OutOfMoney, Stopped
from rsi.gateway.money import Till
from rsi.loop.allowance import LimitReached
from rsi.loop.board import Board
from rsi.loop.catalogue import Catalogue, Offer
from rsi.loop.control import event_when
from rsi.loop.desk import Desk
from rsi.loop.ending import Findings
from rsi.loop.keep import as_rescore
from rsi.loop.money import Purse
from rsi.loop.odds import Book
from rsi.loop.pools import load_pool, pool_runs
from rsi.loop.ready import ready_guard
from rsi.loop.scorer import Scorer, Tab, open_scorer
from rsi.loop.workshop import Workshop
from rsi.propose.bounds import code_growth
from rsi.propose.connect import open_proposer
from rsi.propose.proposer import Proposer
from rsi.stats.budget import Split, split_budget
from rsi.stats.gate import gate
from rsi.stats.plan import follow
from rsi.stats.pool import Readings
from rsi.stats.practice import Practice
from rsi.stats.readiness import Readiness, assess
from rsi.stats.rig import Rig
from rsi.stats.rule import Rule, resolution
from rsi.stats.total import side_by_side
from rsi.stats.verdict import Verdict
from rsi.store.flags import Flag
from rsi.store.lineage import Lineage
from rsi.store.record import Candidate, Claim, Odds, Resolution
from rsi.store.runs import Purpose
from rsi.text import counted
from rsi.trees.tree import Tree

log = structlog.get_logger()


def play(
    desk: Desk, catalogue: Catalogue, practice: Practice[Tree], offers: deque[Offer]
) -> Findings:
    """What the round found, as far as its runs, minutes and money reached."""
    found, allowance = Findings(), desk.allowance
    tab = Tab(desk.number, allowance, desk.progress, desk.holds)
    try:
        with (
            open_scorer(desk.setup, desk.ledger, desk.must_end, tab) as scorer,
            Board(desk, catalogue, practice) as board,
        ):
            _Round(desk, scorer, catalogue, practice, offers, board, found).play()
    except LimitReached as limit:
        found.limit = str(limit)
    except OutOfMoney as cap:
        desk.reach_cap(str(cap))
        found.limit = str(cap).partition(";")[0]
    except Stopped:
        if desk.told_to_stop() or not allowance.expired():
            raise
        found.limit = str(allowance.out_of_time())
    return found


@dataclass(frozen=True)
class _Round:
    desk: Desk
    scorer: Scorer
    catalogue: Catalogue
    practice: Practice[Tree]
    offers: deque[Offer]
    board: Board
    found: Findings

    def play(self) -> None:
        found, board = self.found, self.board
        with self._proposer() as proposer:
            board.enter("reading")
            pool = self._read_incumbent()
            split = self._share_out()
            board.enter("practice")
            self._practise(proposer, split)

        readiness, odds = self._file_odds(pool, split)
        found.refusal = ready_guard(self.desk, self.scorer, self.practice.line, readiness)
        if found.refusal or not odds:
            return
        log.info(f"Ready: {readiness.reason}")
        found.candidate = self._shelve(odds)

        board.enter("gate")
        found.verdict = self._judge(pool, split)
        found.held = Flag.NO_KEEP in self.desk.flags()
        if found.verdict.kept and not found.held:
            board.enter("total")
            self._measure_total(split)

    @contextmanager
    def _proposer(self) -> Iterator[Proposer | None]:
        desk, settings = self.desk, self.desk.setup.settings
        if desk.round.kind == "submit":
            yield None
            return
        till = Till(Purse(desk.ledger, settings, desk.number, desk.progress), desk.holds)
        with (
            event_when(desk.practice_must_end) as stop,
            open_proposer(settings.proposer, till, desk.setup.private, stop) as proposer,
        ):
            yield proposer

    def _read_incumbent(self) -> Readings[Tree]:
        desk, rule = self.desk, self._rule()
        pool = load_pool(desk.setup, desk.ledger, desk.incumbent, before=desk.number)
        plan = pool.read(rule.reading_per_task(len(pool.tasks)), desk.seed("reading"))
        if all(run.outcome.failed for run in follow(plan, self.scorer.measure(Purpose.READING))):
            log.warning(f"{desk.incumbent.tag} failed every run; `rsi check` shows why")
        pool_runs(desk, Purpose.READING)
        self.found.resolution = Resolution(**asdict(resolution(pool, rule)))
        if summary := pool.summary():
            log.info(
                f"{desk.incumbent.tag} scores {summary.score:.3f} "
                f"over {counted(summary.runs, 'hidden run')}"
            )
        return pool

    def _share_out(self) -> Split:
        """Now that a run's time is known."""
        desk, suite = self.desk, self.desk.setup.suite
        runs = desk.journal.recall("runs", desk.allowance.capacity)
        return split_budget(
            runs, self._rule(), len(suite.gated("hidden")), len(suite.gated("older"))
        )

    def _practice_left(self, split: Split) -> float:
        """Once what the gate and the total will need is set aside."""
        allowance, needed = self.desk.allowance, split.gate - split.spare(self.practice.claim())
        allowance.set_aside(needed + self._total_runs(split))
        return self.desk.journal.recall("practice left", allowance.practice_left)

    def _practise(self, proposer: Proposer | None, split: Split) -> None:
        desk, settings = self.desk, self.desk.setup.settings
        mix = settings.proposer.mix and not settings.solver.build  # each mixture would be a build
        workshop = Workshop(desk, self.scorer, self.catalogue, proposer, self.offers)
        rig = Rig(
            propose=workshop.propose,
            measure=self.board.following(partial(workshop.measure, self.practice)),
            runs_left=partial(self._practice_left, split),
            price=lambda: desk.journal.recall("price", workshop.price),
            vet=workshop.vet,
            merge=self.catalogue.merge,
            mix=desk.journal.recall("mix", lambda: mix),
            workers=self._workers,
            sizes=desk.setup.suite.sizes("practice"),
            bulk=partial(code_growth, self.catalogue.incumbent),
            observe=workshop.observe,
        )
        with workshop:
            self.practice.run(rig, desk.seed("practice"))
            workshop.keep_leftover(self.practice.line)

    def _file_odds(self, pool: Readings[Tree], split: Split) -> tuple[Readiness, Odds | None]:
        """A line whose claim the gate could not see gets no odds, and so no hidden run."""
        desk, claim = self.desk, self.practice.claim()
        self.found.claimed = bool(self.practice.folded)
        self.found.claim = Claim(**asdict(claim)) if claim else None
        budget = self._for_the_gate(split, "runs left", desk.allowance.runs_left)
        gauge = partial(assess, pool=pool, rule=self._rule(), budget=budget)
        book = Book(self.practice, self.catalogue, desk.record, gauge)
        if not (readiness := book.readiness()).ready:
            return readiness, None
        desk.ledger.rounds.file_odds(desk.number, self.practice.line.id, book.odds(readiness))
        return readiness, desk.ledger.rounds.odds(desk.number, self.practice.line.id)

    def _shelve(self, odds: Odds) -> Candidate:
        desk, line = self.desk, self.practice.line
        proposals = [self.catalogue.find(each.proposal) for each in self.practice.folded]
        candidate = Candidate(
            tree=self.catalogue.save(line),
            ref=f"refs/rsi/candidates/{desk.number}",
            changes=tuple(proposal.summary for proposal in proposals),
            proposals=tuple(proposal.number for proposal in proposals),
            method=tuple(dict.fromkeys(part for each in proposals for part in each.method)),
            odds=odds,
        )
        message = "\n".join([f"Candidate of round {desk.number}", "", *candidate.changes, ""])
        Lineage(desk.setup.workspace.root).shelve(
            candidate.ref, line, str(desk.incumbent.commit), message
        )
        return candidate

    def _judge(self, pool: Readings[Tree], split: Split) -> Verdict:
        desk, best = self.desk, self.desk.ledger.generations.best()
        plan = gate(
            self.practice.line,
            pool,
            self._rule(),
            desk.seed("gate"),
            older=desk.setup.suite.gated("older"),
            best=None if best.tag == desk.incumbent.tag else self.catalogue.tree(best.tree),
            expected=self.practice.claim(),
            budget=self._for_the_gate(split, "gate runs", desk.allowance.gate_runs),
            observe=self.board.see,
        )
        verdict = follow(plan, self.scorer.measure(Purpose.GATE))
        pool_runs(desk, Purpose.GATE)
        return verdict

    def _measure_total(self, split: Split) -> None:
        """The gain since v0, from runs that chose nothing."""
        desk, first = self.desk, self.desk.ledger.generations.get("v0")
        tasks = desk.setup.suite.gated("hidden")
        left = desk.journal.recall("total runs", desk.allowance.runs_left)
        plan = side_by_side(
            [self.catalogue.tree(first.tree), self.practice.line],
            tasks,
            split.final_total(left, len(tasks)),
            desk.seed("total"),
            desk.setup.suite.sizes("sealed"),
        )
        self.found.total = as_rescore(
            follow(plan, self.scorer.measure(Purpose.TOTAL))[1],
            first.tag,
            desk.setup.settings.solver.cost_unit,
        )

    def _rule(self) -> Rule:
        flags = self.desk.journal.recall("flags", self.desk.flags)
        return self.desk.setup.rule(flags, self._workers)

    @cached_property
    def _workers(self) -> int:
        return self.desk.journal.recall("workers", lambda: self.scorer.workers)

    def _for_the_gate(self, split: Split, topic: str, runs: Callable[[], int]) -> int:
        return max(0, self.desk.journal.recall(topic, runs) - self._total_runs(split))

    def _total_runs(self, split: Split) -> int:
        return 2 * split.total_per_task * len(self.desk.setup.suite.gated("hidden"))
