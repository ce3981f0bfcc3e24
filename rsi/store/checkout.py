"""Brings solver/ up to a new generation, unless it holds the user's edits."""

from pathlib import Path

from rsi.errors import UsageError
from rsi.store.files import replacing
from rsi.store.ledger import Ledger
from rsi.store.revisions import read_folder
from rsi.store.workspace import Workspace
from rsi.trees.tree import BadTree, Tree


def checked_out(workspace: Workspace) -> Tree | None:
    """What solver/ holds now; None if that is no solver."""
    try:
        return read_folder(workspace.solver)
    except UsageError:
        return None


def clean_trees(ledger: Ledger) -> set[str]:
    """Those that solver/ may hold without anyone having edited it."""
    return {ledger.database.note("checked out"), ledger.generations.incumbent().tree}


def check_out(workspace: Workspace, old: Tree, new: Tree) -> bool:
    """Whether solver/ now holds `new`. A checkout that was cut short is finished."""
    found = _unedited(workspace.solver, old, new)
    if found is None:
        return False
    changes = new.changes_since(found)
    for name in [name for name, file in changes.items() if file is None]:
        _remove(workspace.solver, name)
    for name, file in changes.items():
        if file is not None:
            with replacing(workspace.solver / name, staging=workspace.private) as draft:
                draft.write_bytes(file.data)
                draft.chmod(0o755 if file.executable else 0o644)
    return True


def _unedited(folder: Path, old: Tree, new: Tree) -> Tree | None:
    """The folder's files, if each is as one generation or the other has it."""
    try:
        found = Tree.read(folder)
    except (BadTree, FileNotFoundError):
        return None
    edited = found.changes_since(old).keys() & found.changes_since(new).keys()
    return None if edited else found


def _remove(root: Path, name: str) -> None:
    path = root / name
    path.unlink()
    for folder in path.parents:
        if folder == root or any(folder.iterdir()):
            return
        folder.rmdir()
