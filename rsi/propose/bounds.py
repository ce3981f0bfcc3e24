"""What a changed solver must be before it is worth a run: in bounds, and new."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache

from rsi.propose.constants import constants_in
from rsi.propose.proposer import ProposalFailed
from rsi.propose.regions import BadMarkers, is_editable, regions_in, regions_of
from rsi.propose.syntax import canonical, node_count, parse, try_parse
from rsi.propose.text import Text
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import File, Tree

DOCUMENT = re.compile(r"(^|/)(README|LICEN[SC]E|NOTICE|COPYING)[^/]*$|\.(md|rst)$")


def out_of_bounds(
    parent: Tree, tree: Tree, editable: Sequence[str], *, own_python: bool = False
) -> str | None:
    """Why `tree` may not follow `parent`, or None if it may.

    A solver's own Python may know syntax that ours does not, so `own_python` leaves syntax
    errors for its first practice run to find.
    """
    return _trespass(parent, tree, editable) or (None if own_python else _broken(parent, tree))


def has_own_python(solver: SolverSettings) -> bool:
    return solver.python is not None or solver.command is not None


def require_change(parent: Tree, tree: Tree, solver: SolverSettings) -> None:
    """Raise ProposalFailed unless `tree` is a real change to `parent`, and in bounds."""
    if reason := _trespass(parent, tree, solver.editable):
        raise ProposalFailed("out-of-bounds", reason)
    if not has_own_python(solver) and (reason := _broken(parent, tree)):
        raise ProposalFailed("bad-edit", reason)
    path, _, name = (solver.entry or "").rpartition(":")
    if _mentions(parent, path, name) and not _mentions(tree, path, name):
        raise ProposalFailed("bad-edit", f"{path} has lost its entry point, {name}")
    if same_code(parent, tree):
        raise ProposalFailed("no-change", "the edit changes nothing, or only comments or layout")


def fingerprint(tree: Tree, known: dict[str, str] | None = None) -> str:
    """Equal for trees that differ only in the comments or layout of Python files.

    `known` holds the hashes of files that were parsed before, by their ids, and gains the rest.
    """
    known = {} if known is None else known
    rows = (f"{path}\0{_essence(path, file, known)}\n" for path, file in tree.items())
    return hashlib.sha256("".join(rows).encode()).hexdigest()


def code_growth(base: Tree, tree: Tree) -> int:
    """In Python's syntax nodes, and the words of any other file that is no document."""
    changes = tree.changes_since(base).items()
    return sum(_size(path, file) - _size(path, base.get(path)) for path, file in changes)


def same_code(one: Tree, other: Tree) -> bool:
    """Whether the fingerprints are equal, judged from the files that differ."""
    return all(
        path in one and file and _essence(path, one[path], {}) == _essence(path, file, {})
        for path, file in other.changes_since(one).items()
    )


def _trespass(parent: Tree, tree: Tree, editable: Sequence[str]) -> str | None:
    marked = {region.path for region in regions_of(parent, editable)}
    for path, file in tree.changes_since(parent).items():
        if not is_editable(path, editable):
            return f"{path} is not editable (editable: {', '.join(editable)})"
        try:
            frame = file and _frame(path, file)
            if marked and not (path in parent and frame == _frame(path, parent[path])):
                if path not in marked:
                    return f"{path} has no marked region, and only marked regions may change"
                return f"{path} changed outside its marked regions, or its markers did"
            if not marked and file and regions_in(path, file):
                return f"{path} gained region markers, which only the operator may add"
        except BadMarkers as error:
            return str(error)
    return None


def _size(path: str, file: File | None) -> int:
    if file is None or DOCUMENT.search(path):
        return 0
    module = try_parse(file.data) if path.endswith(".py") else None
    return node_count(module) if module else len(file.data.split())


def _mentions(tree: Tree, path: str, name: str) -> bool:
    return path in tree and bool(re.search(rb"\b%s\b" % re.escape(name.encode()), tree[path].data))


def _frame(path: str, file: File) -> File:
    """The file with every region emptied, and every constant that is marked for tuning."""
    for constant in constants_in(path, file):
        file = constant.written(file, "")
    text = Text.of(file)
    for region in reversed(regions_in(path, file)):
        text = text.splice(region.start, region.stop, ())
    return text.file()


def _broken(parent: Tree, tree: Tree) -> str | None:
    for path, file in tree.changes_since(parent).items():
        if not file or not path.endswith(".py"):
            continue
        try:
            parse(file.data, path)
        except SyntaxError as error:
            # A file that never parsed is a template, or is meant for another Python.
            if path not in parent or try_parse(parent[path].data):
                return f"{path}:{error.lineno or 1} does not parse: {error.msg}"
    return None


def _essence(path: str, file: File, known: dict[str, str]) -> str:
    if not path.endswith(".py"):
        return f"{file.mode} {file.id}"
    if file.id not in known:
        known[file.id] = _code_hash(file)
    return f"{file.mode} {known[file.id]}"


@lru_cache(16)  # a new proposal's files are hashed several times in a row
def _code_hash(file: File) -> str:
    data = file.data
    if (code := canonical(data)) is None:
        return file.id
    shebang = data.partition(b"\n")[0] if data.startswith(b"#!") else b""  # a comment that acts
    return hashlib.sha256(shebang + code.encode()).hexdigest()
