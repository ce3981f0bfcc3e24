"""The names by which users point at a solver: a tag, a commit, a round or a folder."""

import re
from pathlib import Path

from rsi.errors import UsageError
from rsi.store.ledger import Ledger
from rsi.store.record import Generation, Round, number_of
from rsi.store.workspace import Workspace
from rsi.trees.tree import BadTree, Tree

_ROUND = re.compile(r"r?([0-9]{1,6})")
_TAG = re.compile(r"v(0|[1-9][0-9]{0,9})")
_HASH = re.compile(r"[0-9a-f]{7,}")


def find_generation(ledger: Ledger, revision: str) -> Generation:
    if found := _generation(ledger, revision):
        return found
    newest = ledger.generations.incumbent()
    tags = f"v0 to {newest.tag}" if newest.number else "v0"
    raise UsageError(f"there is no generation {revision!r}; this workspace has {tags}")


def find_round(ledger: Ledger, revision: str) -> Round | None:
    """None unless the revision is written as a round's is: `r12` or `12`."""
    if not (match := _ROUND.fullmatch(revision)):
        return None
    if round := ledger.rounds.get(int(match[1])):
        return round
    raise UsageError(f"round {int(match[1])} has not ended; `rsi log` lists those that have")


def find_solver(workspace: Workspace, ledger: Ledger, revision: str) -> Tree:
    """A generation, a round's candidate, or the files in a folder."""
    if round := find_round(ledger, revision):
        if round.candidate is None:
            raise UsageError(f"round {round.number} had no candidate; `rsi log` shows which did")
        return ledger.trees.load(round.candidate.tree)
    if not _generation(ledger, revision):
        for folder in (Path(revision), workspace.root / revision):
            if folder.is_dir():
                return read_folder(folder)
    return ledger.trees.load(find_generation(ledger, revision).tree)


def read_folder(folder: Path) -> Tree:
    try:
        tree = Tree.read(folder)
    except BadTree as fault:
        raise UsageError(f"{folder}: {fault}") from fault
    except OSError as fault:
        raise UsageError(f"cannot read {fault.filename}: {fault.strerror}") from fault
    if not tree:
        raise UsageError(f"{folder} is empty; put the solver's files in it")
    return tree


def _generation(ledger: Ledger, revision: str) -> Generation | None:
    incumbent = ledger.generations.incumbent()
    if revision == "HEAD":
        return incumbent
    if _TAG.fullmatch(revision) and number_of(revision) <= incumbent.number:
        return ledger.generations.get(revision)
    return ledger.generations.with_commit(revision) if _HASH.fullmatch(revision) else None
