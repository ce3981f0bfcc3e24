"""The operator's own changes to the lineage: submit, revert and restore."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from rsi.errors import UsageError
from rsi.loop.conduct import conduct
from rsi.loop.control import Control
from rsi.loop.ending import end_round
from rsi.loop.setup import Setup
from rsi.loop.turn import locked, writing
from rsi.store.flags import Flags
from rsi.store.ledger import Ledger
from rsi.store.publish import publish
from rsi.store.record import Generation, Intervention, Round
from rsi.store.revisions import find_generation, read_folder
from rsi.store.rounds import OpenRound
from rsi.store.snapshot import restore_snapshot
from rsi.store.workspace import Workspace
from rsi.text import one_line
from rsi.trees.merge import cherry_pick


def submit(workspace: Workspace, control: Control, summary: str) -> Round:
    """Put the edits in solver/ through practice, ready_guard and the gate."""
    with writing(workspace, control) as ledger:
        flags = Flags(workspace)
        flags.checked()
        flags.refuse_if_stopped()
        setup, incumbent = Setup.load(workspace), ledger.generations.incumbent()
        edited, current = read_folder(workspace.solver), ledger.trees.load(incumbent.tree)
        base = ledger.trees.load(ledger.database.note("checked out"))
        merged = cherry_pick(current, base, edited)
        if merged is None:
            raise UsageError(
                f"your edits conflict with {incumbent.tag}, which was kept since; copy them aside, "
                "`git restore solver`, and make them again"
            )
        if merged == current:
            raise UsageError(f"solver/ has no edits that {incumbent.tag} lacks; edit it first")
        with ledger.database.transaction():
            opened = _begin(ledger, "submit", summary, setup.conditions)
            trees = {"parent": current.id, "tree": ledger.trees.save(merged, near=current)}
            edits = ledger.trees.save(edited, near=current)
            ledger.database.set_note("submitted", trees | {"summary": summary, "edited": edits})
        return conduct(setup, ledger, control, opened)


def revert(workspace: Workspace, control: Control, revision: str) -> Round:
    """Make a new generation with an old one's files. Tags never move."""
    with writing(workspace, control) as ledger:
        old, incumbent = find_generation(ledger, revision), ledger.generations.incumbent()
        if old.tree == incumbent.tree:
            raise UsageError(f"{incumbent.tag} has the files of {old.tag}; name an earlier one")
        reason = f"back to the files of {old.tag}"
        with ledger.database.transaction():
            opened = _begin(ledger, "revert", old.tag, conditions="")
            generation = Generation(
                tag=incumbent.next_tag,
                tree=old.tree,
                parent=incumbent.tag,
                kind="revert",
                at=datetime.now(UTC),
                round=opened.number,
                restores=old.tag,
                unassisted=False,
            )
            message = f"{generation.tag}: revert, {reason}\n\nRound: {opened.number}\n"
            ledger.generations.add(generation, message)
            round = end_round(ledger, "reverted", reason, generation=generation.tag)
        publish(workspace, ledger)
        return round


def restore(workspace: Workspace, control: Control) -> Path | None:
    """Bring back .rsi/ from its snapshot. Returns where a damaged ledger was moved to."""
    workspace.make_private_folders()
    with locked(workspace, control):
        aside = restore_snapshot(workspace)
        workspace.private.chmod(0o700)  # a round may have made it anew, to write a file
        workspace.flags.mkdir(exist_ok=True)
        with Ledger(workspace, writable=True) as ledger:
            publish(workspace, ledger)
    return aside


def _begin(
    ledger: Ledger, kind: Literal["submit", "revert"], detail: str, conditions: str
) -> OpenRound:
    if ledger.rounds.open():
        # Its unsettled proposals are offered again in the next round.
        end_round(ledger, "abandoned", f"`rsi {kind}` came while it was interrupted")
    opened = ledger.rounds.begin(kind, time.time(), ledger.generations.incumbent().tag, conditions)
    ledger.rounds.intervene(opened.number, Intervention(kind=kind, detail=one_line(detail)))
    return opened
