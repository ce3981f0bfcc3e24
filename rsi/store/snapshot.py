"""A second copy of the ledger, the hidden seed and the lessons, which `git clean` deletes."""

import shutil
import time
from contextlib import closing
from pathlib import Path

from rsi.errors import RsiError, UsageError
from rsi.store.database import Database, NewerFormat
from rsi.store.files import replacing
from rsi.store.ledger import Ledger
from rsi.store.mirror import mirror
from rsi.store.workspace import Workspace


def take_snapshot(workspace: Workspace, ledger: Ledger) -> None:
    if not _seed_copy(workspace).exists():
        _copy(workspace.hidden_seed, _seed_copy(workspace))
    mirror(ledger.database, workspace.snapshot)
    shutil.rmtree(_lessons_copy(workspace), ignore_errors=True)
    if workspace.lessons.is_dir():
        shutil.copytree(workspace.lessons, _lessons_copy(workspace), symlinks=True)


def restore_snapshot(workspace: Workspace) -> Path | None:
    """Bring back what is missing or damaged. Returns where a damaged ledger was moved to."""
    if not workspace.snapshot.exists():
        raise RsiError(f"there is no snapshot in {workspace.vault}; copy .rsi/ from a backup")
    sound = _is_sound(workspace.ledger)
    if sound and workspace.hidden_seed.exists():
        raise UsageError("the ledger and the hidden seed are sound; there is nothing to restore")
    workspace.make_private_folders()
    _copy(_seed_copy(workspace), workspace.hidden_seed)
    if _lessons_copy(workspace).exists() and not workspace.lessons.exists():
        shutil.copytree(_lessons_copy(workspace), workspace.lessons, symlinks=True)
    if sound:
        return None
    aside = _set_aside(workspace)
    with closing(Database(workspace.snapshot, writable=False)) as snapshot:
        snapshot.copy_to(workspace.ledger)
    return aside


def _is_sound(ledger: Path) -> bool:
    try:
        with closing(Database(ledger, writable=False)) as database:
            return bool(database.value("PRAGMA quick_check") == "ok")
    except NewerFormat:
        raise
    except RsiError:
        return False


def _set_aside(workspace: Workspace) -> Path | None:
    """The write-ahead log goes too: applied to the snapshot, it would damage that as well."""
    remains = list(workspace.private.glob(f"{workspace.ledger.name}*"))
    if not remains:
        return None
    folder = workspace.private / f"damaged-{time.time_ns()}"
    folder.mkdir()
    for file in remains:
        file.rename(folder / file.name)
    return folder


def _seed_copy(workspace: Workspace) -> Path:
    return workspace.vault / workspace.hidden_seed.name


def _lessons_copy(workspace: Workspace) -> Path:
    return workspace.vault / workspace.lessons.name


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as draft:
        shutil.copy(source, draft)
