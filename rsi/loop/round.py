"""One round: read the incumbent, practise, file odds, pass ready_guard, face the gate.

Playing an interrupted round again retraces it from the ledger, and pays only for what is missing.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

import structlog

from rsi.errors import Stopped
from rsi.loop.allowance import LimitReached
from rsi.loop.catalogue import Catalogue, Offer
from rsi.loop.control import event_when
from rsi.loop.desk import Desk
from rsi.loop.ending import Findings
from rsi.loop.money import Purse
from rsi.loop.pools import load_pool, pool_runs
from rsi.loop.ready import ready_guard
from rsi.loop.rescore import as_rescore
from rsi.loop.scorer import Scorer, Tab, open_scorer
from rsi.loop.workshop import Workshop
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
from rsi.store.record import Candidate, Odds, Resolution
from rsi.store.runs import Purpose
from rsi.text import counted
from rsi.trees.tree import Tree

log = structlog.get_logger()


def play(
    desk: Desk, catalogue: Catalogue, practice: Practice[Tree], offers: deque[Offer]
) -> Findings:
    """What the round found, as far as its runs and minutes reached."""
    found, allowance = Findings(), desk.allowance
    tab = Tab(desk.number, allowance, desk.progress)
    try:
        with open_scorer(
            desk.setup, desk.ledger, lambda: desk.told_to_stop() or allowance.expired(), tab
        ) as scorer:
            _Round(desk, scorer, catalogue, practice, offers, found).play()
    except LimitReached as limit:
        found.limit = str(limit)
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
    found: Findings

    def play(self) -> None:
        found = self.found
        with self._proposer() as proposer:
            pool = self._read_incumbent()
            split = self._share_out()
            self._practise(proposer)

        rule, runs = self._rule(), self._gate_runs(split)
        readiness = assess(self.practice.claim(), pool, rule)
        found.claimed = bool(self.practice.folded)
        odds = self._file_odds(readiness)
        found.refusal = ready_guard(self.desk, self.scorer, self.practice.line, readiness)
        if found.refusal or not odds:
            return
        log.info(f"Ready: {readiness.reason}")
        found.candidate = self._shelve(odds)

        found.verdict = self._judge(pool, rule, runs)
        found.held = Flag.NO_KEEP in self.desk.flags()
        if found.verdict.kept and not found.held:
            self._measure_total(split)

    @contextmanager
    def _proposer(self) -> Iterator[Proposer | None]:
        desk, settings = self.desk, self.desk.setup.settings
        if desk.round.kind == "submit":
            yield None
            return
        purse = Purse(desk.ledger, settings, desk.number, desk.progress)
        with (
            event_when(lambda: desk.told_to_stop() or desk.allowance.practice_expired()) as stop,
            open_proposer(settings.proposer, purse, desk.setup.private, stop) as proposer,
        ):
            yield proposer

    def _read_incumbent(self) -> Readings[Tree]:
        desk, rule = self.desk, self._rule()
        pool = load_pool(desk.setup, desk.ledger, desk.incumbent, before=desk.number)
        plan = pool.read(rule.reading_per_task(len(pool.tasks)), desk.seed("reading"))
        follow(plan, self.scorer.measure(Purpose.READING))
        pool_runs(desk, Purpose.READING)
        self.found.resolution = Resolution(**asdict(resolution(pool, rule)))
        if summary := pool.summary():
            log.info(
                f"{desk.incumbent.tag} scores {summary.score:.3f} "
                f"over {counted(summary.runs, 'hidden run')}"
            )
        return pool

    def _share_out(self) -> Split:
        """Now that a run's time is known, set aside what the gate and the total will need."""
        desk, suite = self.desk, self.desk.setup.suite
        runs = desk.journal.recall("runs", lambda: desk.allowance.runs + desk.allowance.runs_left())
        split = split_budget(
            runs, self._rule(), len(suite.names("hidden")), len(suite.names("older"))
        )
        desk.allowance.set_aside(split.gate + self._total_runs(split))
        return split

    def _practise(self, proposer: Proposer | None) -> None:
        desk = self.desk
        workshop = Workshop(desk, self.scorer, self.catalogue, proposer, self.offers)
        rig = Rig(
            propose=workshop.propose,
            measure=self.scorer.measure(Purpose.PRACTICE),
            runs_left=lambda: desk.journal.recall("practice left", desk.allowance.practice_left),
            price=lambda: desk.journal.recall("price", workshop.price),
            merge=self.catalogue.merge,
            mix=desk.journal.recall("mix", lambda: desk.setup.settings.proposer.mix),
            workers=desk.journal.recall("workers", lambda: self.scorer.workers),
            observe=workshop.observe,
        )
        self.practice.run(rig, desk.seed("practice"))

    def _file_odds(self, readiness: Readiness) -> Odds | None:
        if not readiness.ready:
            return None
        odds = Odds(
            filed_by="loop",
            pick="; ".join(self.catalogue.summaries(self.practice.folded)),
            chance=readiness.chance,
            gain=readiness.gain,
            saving=readiness.saving,
        )
        rounds, tree = self.desk.ledger.rounds, self.practice.line.id
        rounds.file_odds(self.desk.number, tree, odds)
        return rounds.odds(self.desk.number, tree)

    def _shelve(self, odds: Odds) -> Candidate:
        desk, line = self.desk, self.practice.line
        candidate = Candidate(
            tree=self.catalogue.save(line),
            ref=f"refs/rsi/candidates/{desk.number}",
            changes=self.catalogue.summaries(self.practice.folded),
            odds=odds,
        )
        message = "\n".join([f"Candidate of round {desk.number}", "", *candidate.changes, ""])
        Lineage(desk.setup.workspace.root).shelve(
            candidate.ref, line, str(desk.incumbent.commit), message
        )
        return candidate

    def _judge(self, pool: Readings[Tree], rule: Rule, runs: int) -> Verdict:
        desk, best = self.desk, self.desk.ledger.generations.best()
        plan = gate(
            self.practice.line,
            pool,
            rule,
            desk.seed("gate"),
            older=desk.setup.suite.names("older"),
            best=None if best.tag == desk.incumbent.tag else self.catalogue.tree(best.tree),
            expected=self.practice.claim(),
            budget=runs,
        )
        verdict = follow(plan, self.scorer.measure(Purpose.GATE))
        pool_runs(desk, Purpose.GATE)
        return verdict

    def _measure_total(self, split: Split) -> None:
        """The gain since v0, from runs that chose nothing."""
        desk, first = self.desk, self.desk.ledger.generations.all()[0]
        plan = side_by_side(
            [self.catalogue.tree(first.tree), self.practice.line],
            desk.setup.suite.names("hidden"),
            split.total_per_task,
            desk.seed("total"),
        )
        self.found.total = as_rescore(
            follow(plan, self.scorer.measure(Purpose.TOTAL))[1], first.tag
        )

    def _rule(self) -> Rule:
        flags = self.desk.journal.recall("flags", self.desk.flags)
        return self.desk.setup.rule(flags)

    def _gate_runs(self, split: Split) -> int:
        left = self.desk.journal.recall("gate runs", self.desk.allowance.runs_left)
        return max(0, left - self._total_runs(split))

    def _total_runs(self, split: Split) -> int:
        return 2 * split.total_per_task * len(self.desk.setup.suite.names("hidden"))
