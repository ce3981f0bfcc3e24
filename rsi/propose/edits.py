"""Edits, and applying a reply's edits whole or not at all."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rsi.propose.proposer import ProposalFailed
from rsi.propose.regions import editable_text_paths, is_editable
from rsi.propose.text import Text, indent_of, is_binary
from rsi.text import one_line
from rsi.trees.tree import BadTree, File, Tree


@dataclass(frozen=True)
class Replace:
    """A search/replace block. With no path, the search must match in just one file."""

    path: str | None
    search: tuple[str, ...]
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Rewrite:
    """A whole file, new or old."""

    path: str
    lines: tuple[str, ...]


Edit = Replace | Rewrite


@dataclass(frozen=True)
class _Match:
    start: int
    stop: int
    lines: Sequence[str]


def apply_edits(tree: Tree, edits: Sequence[Edit], editable: Sequence[str] = ("*",)) -> Tree:
    """Each edit sees those before it. A failure is worded for the model that must mend it."""
    for edit in edits:
        if edit.path and not is_editable(edit.path, editable):
            raise ProposalFailed("out-of-bounds", f"{edit.path} is not editable")
        if edit.path and edit.path in tree and is_binary(tree[edit.path]):
            raise ProposalFailed("bad-edit", f"{edit.path} is binary, and cannot be edited")
        if isinstance(edit, Rewrite):
            path, file = edit.path, _rewrite(tree.get(edit.path), edit.lines)
        elif any(line.strip() for line in edit.search):
            path, file = _replace(tree, edit, editable)
        elif edit.path and not (edit.path in tree and tree[edit.path].data.strip()):
            path, file = edit.path, _rewrite(tree.get(edit.path), edit.lines)
        else:
            raise ProposalFailed("bad-edit", "an empty SEARCH only makes a new file, with its path")
        try:
            tree = tree.changed({path: file})
        except BadTree as error:
            raise ProposalFailed("out-of-bounds", str(error)) from error
    return tree


def _rewrite(old: File | None, lines: Sequence[str]) -> File:
    text = Text.of(old) if old else Text()
    # Lines that stay keep their own endings.
    changes = difflib.SequenceMatcher(a=text.lines, b=lines).get_opcodes()
    for change, start, stop, first, last in reversed(changes):
        if change != "equal":
            text = text.splice(start, stop, lines[first:last])
    return text.file()


def _replace(tree: Tree, edit: Replace, editable: Sequence[str]) -> tuple[str, File]:
    if edit.path and edit.path not in tree:
        raise ProposalFailed("bad-edit", f"there is no file {edit.path}")
    paths = [edit.path] if edit.path else editable_text_paths(tree, editable)
    texts = {path: Text.of(tree[path]) for path in paths}
    subject = f"the SEARCH that begins {one_line(_solid(edit.search)[0], 80)!r}"
    for find in (_exactly, _ignoring_space, _within_lines):
        found = [(path, match) for path, text in texts.items() for match in find(text.lines, edit)]
        if len(found) == 1:
            [(path, match)] = found
            return path, texts[path].splice(match.start, match.stop, match.lines).file()
        if found:
            places = ", ".join(f"{path}:{match.start + 1}" for path, match in found[:4])
            raise ProposalFailed(
                "bad-edit",
                f"{subject} matches more than once ({places}); give the path and more lines",
            )
    raise ProposalFailed(
        "bad-edit",
        f"{subject} matches nothing in {edit.path or 'any editable file'}"
        + _hint(edit.search, [line for text in texts.values() for line in text.lines]),
    )


def _exactly(lines: Sequence[str], edit: Replace) -> list[_Match]:
    size = len(edit.search)
    return [_Match(start, start + size, edit.lines) for start in _starts(lines, edit.search)]


def _ignoring_space(lines: Sequence[str], edit: Replace) -> list[_Match]:
    rows = [row for row, line in enumerate(lines) if line.strip()]
    search = _solid(edit.search)
    starts = _starts([_squash(lines[row]) for row in rows], [_squash(line) for line in search])
    spans = [(rows[start], rows[start + len(search) - 1] + 1) for start in starts]
    new = _unpadded(edit.lines, edit.search)
    return [_Match(a, b, _reindent(new, search, _solid(lines[a:b]))) for a, b in spans]


def _within_lines(lines: Sequence[str], edit: Replace) -> list[_Match]:
    """A part of one line, though never a part of a word."""
    search, new = _solid(edit.search), _solid(edit.lines)
    if len(search) > 1 or len(new) > 1:
        return []
    part, other = search[0].strip(), "".join(new).strip()
    return [
        _Match(row, row + 1, [line[:at] + other + line[at + len(part) :]])
        for row, line in enumerate(lines)
        if part in line
        for at in _starts(line, part)
        if not _splits_word(line, at) and not _splits_word(line, at + len(part))
    ]


def _splits_word(line: str, at: int) -> bool:
    pair = line[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and f"_{pair}".isidentifier()


def _reindent(lines: Sequence[str], wrote: Sequence[str], found: Sequence[str]) -> list[str]:
    """Mend in `lines` the slip that made the model write `wrote` for what was `found`."""
    pairs = [(indent_of(a), indent_of(b)) for a, b in zip(wrote, found, strict=True)]
    first = next(map(indent_of, _solid(lines)), "")
    if all(a == b for a, b in pairs) or pairs[0][0] != first == pairs[0][1]:
        return list(lines)
    meant = dict(reversed(pairs))
    if pairs[1:] and all(a == b for a, b in pairs[1:]):
        # Only the first line lost its indent, as when a reply is trimmed.
        return [pairs[0][1] + line.lstrip() for line in lines[:1]] + list(lines[1:])
    step, real_step = _step([*wrote, *lines]), _step(found) or _step([*wrote, *lines])
    if any("\t" in indent for indent in meant.values()):
        real_step = "\t"

    def mend(line: str) -> str:
        width = len(indent_of(line))
        near = min(meant, key=lambda indent: abs(len(indent) - width))
        levels, odd = divmod(width - len(near), len(step) or 1)
        depth = max(len(meant[near]) + levels * len(real_step), 0)
        return (meant[near] + real_step * levels)[:depth] + " " * odd + line.lstrip(" \t")

    return [mend(line) if line.strip() else "" for line in lines]


def _step(lines: Sequence[str]) -> str:
    """One level of indentation: the first that follows a line which opens a block."""
    for line, below in pairwise(_solid(lines)):
        outer, inner = indent_of(line), indent_of(below)
        if len(inner) > len(outer) and line.rstrip().endswith((":", "{")):
            return inner[len(outer) :]
    return ""


def _unpadded(lines: Sequence[str], search: Sequence[str]) -> Sequence[str]:
    """Drop the blank edges that the search has too, since the match leaves those in place."""
    while lines and not lines[0].strip() and not search[0].strip():
        lines, search = lines[1:], search[1:]
    while lines and not lines[-1].strip() and not search[-1].strip():
        lines, search = lines[:-1], search[:-1]
    return lines


def _hint(search: Sequence[str], lines: Sequence[str]) -> str:
    known = set(map(_squash, lines))
    stray = next((line.strip() for line in _solid(search) if _squash(line) not in known), None)
    if stray is None:
        return "; its lines exist, but not together in that order"
    near = difflib.get_close_matches(stray[:200], [line.strip()[:200] for line in lines[:5000]], 1)
    return f"; no line reads {stray[:200]!r}" + (f", the nearest is {near[0]!r}" if near else "")


def _starts(whole: Sequence[str], part: Sequence[str]) -> list[int]:
    size = len(part)
    return [
        at for at, item in enumerate(whole) if item == part[0] and whole[at : at + size] == part
    ]


def _solid(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def _squash(line: str) -> str:
    return "".join(line.split())
