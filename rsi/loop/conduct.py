"""Opens a round or takes up an interrupted one, has it played, and closes it in one step."""

import time
from collections import deque

import structlog

from rsi.errors import Stopped, TaskError
from rsi.loop.carry import carry_practice, resume_practice
from rsi.loop.catalogue import Catalogue, Offer
from rsi.loop.control import Control
from rsi.loop.desk import Desk
from rsi.loop.ending import Findings, conclude, end_round, summed_up
from rsi.loop.keep import keep
from rsi.loop.lessons import learn
from rsi.loop.pictures import take_pictures
from rsi.loop.round import play
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.loop.wear import worn_out
from rsi.propose.proposer import Draft
from rsi.stats.practice import Practice
from rsi.store.flags import HALTS, Flags
from rsi.store.ledger import Ledger
from rsi.store.proposals import LIVE, UNTRIED
from rsi.store.publish import publish
from rsi.store.record import Round, RoundOutcome
from rsi.store.rounds import OpenRound
from rsi.store.workspace import Workspace
from rsi.trees.tree import Tree

log = structlog.get_logger()


def next_round(workspace: Workspace, control: Control) -> Round | None:
    """Play one round under today's settings; None if a flag says to start none.

    Stopped, and an outage as an RsiError, leave the round open for the next call to finish.
    """
    with writing(workspace, control) as ledger:
        if control.interrupted:
            raise Stopped
        if off := [flag for flag in Flags(workspace).checked() if flag in HALTS]:
            log.info(f"flags/{off[0]} is on, so no round starts; `rsi resume` clears it")
            return None
        setup = Setup.load(workspace)
        opened = ledger.rounds.open()
        if opened and opened.conditions != setup.conditions:
            end_round(ledger, "abandoned", "the tasks or limits changed while it was interrupted")
            opened = None
        if opened:
            log.info(f"Resuming round {opened.number}", round=opened.number)
        else:
            incumbent = ledger.generations.incumbent().tag
            opened = ledger.rounds.begin("propose", time.time(), incumbent, setup.conditions)
            log.info(f"Round {opened.number}", round=opened.number)
        return conduct(setup, ledger, control, opened)


def conduct(setup: Setup, ledger: Ledger, control: Control, opened: OpenRound) -> Round:
    desk = Desk(setup, ledger, control, opened)
    with structlog.contextvars.bound_contextvars(round=opened.number):
        try:
            round = _play_and_close(desk)
        except TaskError as fault:
            round = _close_as_failed(desk, fault)
        except Stopped:
            log.info(f"Stopped; round {opened.number} will resume from here")
            raise
        finally:
            setup.workspace.ready.unlink(missing_ok=True)
        ledger.transcripts.prune(setup.settings.budget.transcripts_mb)
        publish(setup.workspace, ledger)
        take_pictures(setup, ledger, control)
    return round


def _play_and_close(desk: Desk) -> Round:
    ledger = desk.ledger
    desk.note_settings()
    desk.rules()
    for warning in worn_out(desk.setup.suite, ledger):
        log.warning(warning)
    incumbent = ledger.trees.load(desk.incumbent.tree)
    catalogue = Catalogue(ledger, desk.number, desk.round.conditions, incumbent)
    if desk.round.kind == "submit":
        practice = Practice(incumbent, desk.setup.suite.names("practice"))
        offers = deque([_submission(ledger)])
    else:
        practice, offers = resume_practice(desk, catalogue)

    found = play(desk, catalogue, practice, offers)

    outcome, reason = conclude(found, ledger.proposals.of_round(desk.number), desk.cap)
    coming = desk.incumbent.next_tag if outcome == "kept" else None
    lesson = learn(desk, summed_up(ledger, outcome, reason, found, coming))
    found.lesson = lesson.by if lesson else None

    with ledger.database.transaction():
        ledger.rounds.set_seconds(desk.number, desk.allowance.seconds)
        tag = _act_on(outcome, found, desk, catalogue, practice)
        if desk.round.kind == "submit":
            _set_aside_unsettled(desk)
        else:
            carry_practice(desk, catalogue, practice, offers)
        return end_round(ledger, outcome, reason, found, tag)


def _act_on(
    outcome: RoundOutcome,
    found: Findings,
    desk: Desk,
    catalogue: Catalogue,
    practice: Practice[Tree],
) -> str | None:
    """Tell practice what became of its line. Returns the tag of a new generation."""
    flawed = found.refusal and not found.refusal.mendable
    if outcome not in ("kept", "rolled-back") and not flawed:
        return None
    for standing in practice.folded:
        catalogue.note(standing, "dropped" if flawed else outcome.replace("-", " "))
    if outcome == "kept" and found.candidate and found.verdict:
        tag = keep(desk, practice.line, found.candidate, found.verdict, found.total)
        practice.kept()
        if desk.round.kind == "submit":
            # The edits are in the generation now, so the checkout may replace them.
            database = desk.ledger.database
            database.set_note("checked out", database.note("submitted")["edited"])
        return tag
    if found.verdict:
        practice.refused(found.verdict.gain, vetoed=found.verdict.stage == "guards")
    else:
        practice.refused(0.0)
    return None


def _close_as_failed(desk: Desk, fault: TaskError) -> Round:
    """A replay would meet the same broken grader, so this round is not left open."""
    with desk.ledger.database.transaction():
        _set_aside_unsettled(desk)
        return end_round(desk.ledger, "failed", str(fault))


def _set_aside_unsettled(desk: Desk) -> None:
    for proposal in desk.ledger.proposals.of_round(desk.number):
        if proposal.fate in LIVE:
            desk.ledger.proposals.set_fate(proposal.number, UNTRIED, proposal.detail)


def _submission(ledger: Ledger) -> Offer:
    submitted = ledger.database.note("submitted")
    parent, tree = (ledger.trees.load(submitted[key]) for key in ("parent", "tree"))
    return Offer(parent, Draft(tree, submitted["summary"]))
