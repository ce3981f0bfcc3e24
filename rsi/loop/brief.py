"""What the proposer is told. Of hidden scoring it learns verdicts and rounded totals, no more."""

from dataclasses import replace
from functools import cached_property

from rsi.loop.catalogue import Catalogue
from rsi.loop.desk import Desk
from rsi.loop.evidence.survey import Survey
from rsi.loop.lessons import recall
from rsi.propose.proposer import Attempt, Brief, Rollback
from rsi.report.digest import digest, verdict_for_proposer
from rsi.store.proposals import UNTRIED
from rsi.text import one_line
from rsi.trees.diff import unified_diff

_ATTEMPTS = 30
_ROLLBACKS = 3


class Briefer:
    def __init__(self, desk: Desk, catalogue: Catalogue) -> None:
        self._desk, self._catalogue = desk, catalogue

    def plain(self, survey: Survey, on_trial: tuple[str, ...]) -> Brief:
        """What even a small model's proposer needs. It takes no run."""
        setup = self._desk.setup
        return Brief(
            rules=self._desk.rules(),
            statements={name: setup.suite.tasks[name].statement for name in survey.tasks},
            solver=setup.settings.solver,
            called=setup.suite.harness is None,
            steer=self._desk.steer(),
            on_trial=on_trial,
            tried=[
                Attempt(proposal.summary, f"{proposal.fate} ({one_line(proposal.detail)})")
                for proposal in self._desk.ledger.proposals.latest(_ATTEMPTS)
                if proposal.fate not in ("on trial", UNTRIED)
            ],
        )

    def with_evidence(self, brief: Brief, survey: Survey) -> Brief:
        diagnosis = survey.diagnosis.text if survey.diagnosis else ""
        return replace(brief, diagnosis=diagnosis, example=survey.abridged(survey.tasks[0], 0))

    def with_history(self, brief: Brief) -> tuple[Brief, tuple[str, ...]]:
        """Also the names of the lessons in it, which share the credit for what comes of it."""
        situation = "\n".join([brief.diagnosis, brief.steer, *brief.statements.values()])
        lessons = recall(self._desk, situation)
        texts, names = [each.text for each in lessons], tuple(each.name for each in lessons)
        return replace(brief, digest=self._digest, rollbacks=self._rollbacks, lessons=texts), names

    @cached_property
    def _digest(self) -> str:
        return digest(self._desk.record, for_proposer=True).strip()

    @cached_property
    def _rollbacks(self) -> list[Rollback]:
        record, tree = self._desk.record, self._catalogue.tree
        trees = {generation.tag: generation.tree for generation in record.generations}
        refused = [round for round in record.rounds if round.outcome == "rolled-back"]
        return [
            Rollback(
                f"Round {round.number}. {verdict_for_proposer(round)}.",
                unified_diff(tree(trees[round.incumbent]), tree(round.candidate.tree), context=2),
            )
            for round in refused[-_ROLLBACKS:]
            if round.candidate
        ]
