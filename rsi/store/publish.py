"""Makes git, solver/ and generations.json agree with the ledger.

Every step can be repeated, and the whole is done before and after each write. So a crash between
any two steps is mended by the next start.
"""

import structlog

from rsi.errors import RsiError
from rsi.store.checkout import check_out
from rsi.store.ledger import Ledger
from rsi.store.lineage import Lineage
from rsi.store.record_writer import write_record
from rsi.store.snapshot import take_snapshot
from rsi.store.workspace import Workspace

log = structlog.get_logger()


def publish(workspace: Workspace, ledger: Ledger) -> None:
    # The snapshot goes first, so that git never holds a generation that a restore would lack.
    if not ledger.database.note("snapshot is current"):
        take_snapshot(workspace, ledger)
        ledger.database.set_note("snapshot is current", True)
    lineage = Lineage(workspace.root)
    _tag_generations(ledger, lineage)
    _update_checkout(workspace, ledger, lineage)
    write_record(ledger, workspace.record)


def _tag_generations(ledger: Ledger, lineage: Lineage) -> None:
    for generation in ledger.generations.uncommitted():
        solver = ledger.trees.load(generation.tree)
        commit = lineage.keep(generation.tag, solver, ledger.generations.message(generation))
        ledger.generations.set_commit(generation, commit)
    if lineage.has_tag(coming := ledger.generations.incumbent().next_tag):
        raise RsiError(
            f"git has a tag {coming} that the ledger does not know; if it is your own, rename it, "
            "and if the ledger is an old copy, put the current one back"
        )


def _update_checkout(workspace: Workspace, ledger: Ledger, lineage: Lineage) -> None:
    incumbent, database = ledger.generations.incumbent(), ledger.database
    if database.note("indexed") == database.note("checked out") == incumbent.tree:
        return
    if not lineage.on_branch():
        log.warning(
            f"solver/ stays as it is until you `git switch main`; {incumbent.tag} is tagged"
        )
        return
    if lineage.refresh_index(ledger.generations.trees()):
        database.set_note("indexed", incumbent.tree)
    if (old := database.note("checked out")) == incumbent.tree:
        return
    if check_out(workspace, ledger.trees.load(old), ledger.trees.load(incumbent.tree)):
        database.set_note("checked out", incumbent.tree)
    else:
        log.warning(
            f"solver/ holds your edits, so the checkout of {incumbent.tag} waits; "
            "`rsi submit` them, or drop them with `git restore solver`"
        )
