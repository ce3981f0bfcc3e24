"""`rsi init`: a new workspace, with its solver tagged v0."""

import secrets
import shutil
from datetime import UTC, datetime
from pathlib import Path

from rsi.errors import UsageError
from rsi.init.start import Start
from rsi.loop.rules import write_rules
from rsi.loop.setup import Setup
from rsi.store.database import Database
from rsi.store.ledger import Ledger
from rsi.store.lineage import Lineage
from rsi.store.publish import publish
from rsi.store.record import Generation
from rsi.store.revisions import read_folder
from rsi.store.workspace import Workspace
from rsi.trees.tree import File, Tree

IGNORED = "/.rsi/\n/flags/\n/results/\n/RULES.md\n__pycache__/\n"


def create(folder: Path, start: Start) -> Workspace:
    """The folder may already hold the solver and tasks. Nothing in it is replaced."""
    workspace = Workspace(folder.resolve())
    own = Tree({"rsi.toml": File(start.settings.encode()), ".gitignore": File(IGNORED.encode())})
    own = own.changed(start.task_files)
    solver = {f"solver/{path}": file for path, file in start.solver.items()}
    missing = _missing(workspace, start, own.changed(solver))
    before = set(workspace.root.iterdir()) if workspace.root.exists() else None
    try:
        workspace.root.mkdir(parents=True, exist_ok=True)
        missing.write(workspace.root)
        write_rules(Setup.load(workspace), [])
        _start_lineage(workspace, start, own)
    except BaseException:
        _take_back(workspace.root, before)
        raise
    return workspace


def _missing(workspace: Workspace, start: Start, files: Tree) -> Tree:
    """The files that the folder lacks; an error if it has others in their place."""
    root = workspace.root
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file; name a folder for the workspace")
    for ours in (root / ".git", workspace.private, workspace.settings, workspace.record):
        if ours.exists():
            raise UsageError(
                f"{ours} exists, and a workspace needs a repository and a record of its own; "
                "name a new folder"
            )
    if workspace.rules.exists():
        raise UsageError(f"{workspace.rules} would be replaced; move it, or name a new folder")
    if workspace.solver.exists() and not (
        workspace.solver.is_dir() and read_folder(workspace.solver) == start.solver
    ):
        raise UsageError(f"{workspace.solver} holds other files; move it, or name a new folder")
    for name, file in files.items():
        if (root / name).exists() and (root / name).read_bytes() != file.data:
            raise UsageError(f"{root / name} would be replaced; move it, or name a new folder")
    return Tree({name: file for name, file in files.items() if not (root / name).exists()})


def _start_lineage(workspace: Workspace, start: Start, own: Tree) -> None:
    Lineage(workspace.root).create(own)
    workspace.make_private_folders()
    workspace.flags.mkdir(exist_ok=True)
    if start.origin and not start.origin.is_relative_to(workspace.root):
        workspace.origin.symlink_to(start.origin)
    workspace.hidden_seed.touch(mode=0o600)
    workspace.hidden_seed.write_text(secrets.token_hex(32))
    Database.create(workspace.ledger)
    with Ledger(workspace, writable=True) as ledger:
        tree = ledger.trees.save(start.solver)
        first = Generation(tag="v0", tree=tree, kind="initial", at=datetime.now(UTC))
        ledger.generations.add(first, "v0: the starting solver\n")
        ledger.database.set_note("checked out", tree)
        publish(workspace, ledger)


def _take_back(root: Path, before: set[Path] | None) -> None:
    if before is None:
        shutil.rmtree(root, ignore_errors=True)
        return
    for path in set(root.iterdir()) - before:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
