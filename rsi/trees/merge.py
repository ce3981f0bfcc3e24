"""Three-way merges in memory, so that a practice run costs no git process."""

from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from rsi.trees.tree import BadTree, File, Tree


class _Conflict(Exception):
    pass


class _Hunk(NamedTuple):
    """Lines `start` to `end` of the ancestor, and what stands in their place."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def cherry_pick(onto: Tree, parent: Tree, child: Tree) -> Tree | None:
    """`onto` with the change from `parent` to `child` applied, or None on a conflict."""
    if onto == parent:
        return child
    try:
        return onto.changed(
            {
                path: _merge_file(parent.get(path), onto.get(path), theirs)
                for path, theirs in child.changes_since(parent).items()
            }
        )
    except (_Conflict, BadTree):
        return None


def _merge_file(ancestor: File | None, ours: File | None, theirs: File | None) -> File | None:
    if ours in (ancestor, theirs):
        return theirs
    if not (ancestor and ours and theirs) or b"\0" in ancestor.data:
        raise _Conflict
    executable = theirs.executable if ours.executable == ancestor.executable else ours.executable
    return File(_merge_text(ancestor.data, ours.data, theirs.data), executable)


def _merge_text(ancestor: bytes, ours: bytes, theirs: bytes) -> bytes:
    lines = ancestor.splitlines(keepends=True)
    hunks = sorted(_hunks(lines, ours) | _hunks(lines, theirs))
    # As in git, changes that touch are a conflict: nothing says which should come first.
    if any(first.end >= second.start for first, second in pairwise(hunks)):
        raise _Conflict
    for hunk in reversed(hunks):
        lines[hunk.start : hunk.end] = hunk.lines
    return b"".join(lines)


def _hunks(old: list[bytes], text: bytes) -> set[_Hunk]:
    """What lies between the stretches of a longest common subsequence."""
    new = text.splitlines(keepends=True)
    hunks, start, new_start = set(), 0, 0
    for same in Indel.opcodes(old, new).as_matching_blocks():
        if (start, new_start) != (same.a, same.b):
            hunks.add(_Hunk(start, same.a, tuple(new[new_start : same.b])))
        start, new_start = same.a + same.size, same.b + same.size
    return hunks
