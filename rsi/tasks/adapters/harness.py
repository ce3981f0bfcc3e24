"""An evaluator that runs in the solver's confinement, because the two share a process."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from rsi.errors import UsageError
from rsi.trees.tree import BadTree, Tree

FOLDER = "evaluator"
OURS = "_rsi"
"""In a run's folder, what rsi adds to the evaluator."""


@dataclass(frozen=True)
class Harness:
    files: Tree
    launch: Mapping[str, object]
    """The keys of [solver] that it sets."""


def evaluator_files(workspace: Path) -> Tree:
    folder = workspace / FOLDER
    try:
        return Tree.read(folder) if folder.is_dir() else Tree({})
    except BadTree as fault:
        raise UsageError(f"{folder} is run with the solver, and {fault}") from fault
    except OSError as fault:
        raise UsageError(f"cannot read {fault.filename}: {fault.strerror}") from fault


@lru_cache(maxsize=64)
def overlaid(solver: Tree, files: Tree) -> Tree:
    """Where a file of the solver would take the place of the evaluator's, it is left out."""
    folders = {str(folder) for path in files for folder in Path(path).parents}
    within = tuple(f"{path}/" for path in files)
    displaced = [path for path in solver if path in folders or path.startswith(within)]
    return solver.changed({**dict.fromkeys(displaced), **files})
