"""Reads the edits out of a reply, in the shapes that models really write."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rsi.propose.edits import Edit, Replace, Rewrite
from rsi.propose.markdown import Block, Code, Part, split, without_thought
from rsi.propose.proposer import ProposalFailed
from rsi.propose.regions import editable_text_paths
from rsi.propose.syntax import lost_definition
from rsi.propose.text import Text, readable
from rsi.text import one_line
from rsi.trees.tree import Tree

LABEL = re.compile(
    r"""[\s#*`"'>;<!=-]*+(?://\s*|\d+\.\s+[*`]*)?"""
    r"""(?:(?:new )?(?:file|filename|path)[*]*:[\s*`"']*+)?"""
    r"""(?P<path>[\w./][\w./ +@-]{0,255}?)(?: \(\w+( file)?\))?[\s*`"':>=-]*""",
    re.IGNORECASE,
)
FILE_NAME = re.compile(r"[\w./+@-]*(\w\w\.[A-Za-z]\w{0,7}|\w\.(py|c|h|js|sh|md|txt)|Makefile)")
SUMMARY = re.compile(r"[\s#*]*summary[*]*:[*]*(?P<line>.*)", re.IGNORECASE)
PREAMBLE = re.compile(r".*:|\S*|(sure|certainly|of course|ok|okay)\b.{0,24}", re.IGNORECASE)
ELISION = re.compile(
    r"\s*(#|//|/\*)\W*(\.\.\.|…)?.{0,40}\b(rest of|existing|remaining|previous|other)\b.{0,40}"
    r"(\.\.\.|…|unchanged|the same|as before)|\s*(#|//)\s*(\.\.\.|…)",
    re.IGNORECASE,
)
ASIDES = {"bash", "sh", "shell", "console", "text", "txt", "output", "json", "diff", "patch"}
"""Fences that, with no path, show a command or its output rather than a solver."""


@dataclass(frozen=True)
class Answer:
    edits: tuple[Edit, ...]
    summary: str
    prose: str


def read_reply(reply: str, tree: Tree, editable: Sequence[str] = ("*",)) -> Answer:
    parts = read_parts(reply)
    has_blocks = any(isinstance(part, Block) for part in parts)
    edits: list[Edit] = []
    prose: list[str] = []
    label = mention = None  # a path on a line of its own; one that a sentence leads up to
    for part in parts:
        if isinstance(part, Block):
            edits.append(Replace(label or mention, part.search, part.lines))
        elif isinstance(part, Code):
            quoted = has_blocks and mention in tree  # beside blocks, such a fence is no file
            edits += _named_file(part, label or (None if quoted else mention), tree)
            label = mention = None
        elif path := _label(part, tree):
            label = path
        elif part.strip():
            prose.append(part)
            label, mention = None, _mention(part, tree)
    edits = edits or _lone_file(parts, tree, editable)
    return Answer(tuple(edits), summary_of(prose), "\n".join(prose))


def read_parts(reply: str) -> list[Part]:
    text = without_thought(reply)
    if not text.strip():
        raise ProposalFailed("empty", "the reply is empty, or is all thought")
    return list(split(text.split("\n")))


def summary_of(prose: Sequence[str]) -> str:
    """The line headed `Summary:`, or else the first that is no greeting and leads up to nothing."""
    headed = [found["line"] for line in prose if (found := SUMMARY.fullmatch(line))]
    sentences = [line for line in prose if not PREAMBLE.fullmatch(line.strip("#* \t\r"))]
    return one_line(next(filter(str.strip, headed + sentences), "").strip("#* "))


def without_summary(reasoning: str) -> str:
    return "\n".join(line for line in reasoning.split("\n") if not SUMMARY.fullmatch(line)).strip()


def _label(line: str, tree: Tree) -> str | None:
    if line.strip() in tree:
        return line.strip()
    if len(line) > 300 or not (found := LABEL.fullmatch(line)):
        return None
    return _known(found["path"], tree) or (
        found["path"].removeprefix("./") if FILE_NAME.fullmatch(found["path"]) else None
    )


def _known(path: str, tree: Tree) -> str | None:
    short = re.sub(r"^(\./|solver/|[ab]/)", "", path)
    return next((name for name in (path, short) if name in tree), None)


def _mention(line: str, tree: Tree) -> str | None:
    paths = {_known(word.rstrip("."), tree) for word in re.findall(r"[\w./+@-]+", line)} - {None}
    if new := re.search(r"\b(?:creat|add|new)\w*\b[^`]{0,30}`([^`]{1,200})`[^`]*:$", line, re.I):
        suffixes = {PurePosixPath(path).suffix for path in tree}
        if FILE_NAME.fullmatch(new[1]) and PurePosixPath(new[1]).suffix in suffixes:
            return new[1]
    return paths.pop() if len(paths) == 1 else None


def _named_file(code: Code, above: str | None, tree: Tree) -> list[Edit]:
    """The path may be on the fence's line, on the first line within it, or above it."""
    words = re.split(r"[\s:=]+", code.info)
    path = next(filter(None, (_label(word, tree) for word in words)), None)
    lines = code.lines
    if lines and (inside := _label(lines[0], tree)) and (path or above) in (None, inside):
        path = inside
        if path not in tree or Text.of(tree[path]).lines[:1] != lines[:1]:
            lines = lines[1:]
    if not path and above and not _is_aside(code, above):
        path = above
    return [_whole(path, code, lines, tree)] if path else []


def _lone_file(parts: Sequence[Part], tree: Tree, editable: Sequence[str]) -> list[Edit]:
    codes = [part for part in parts if isinstance(part, Code)]
    paths = editable_text_paths(tree, editable)
    if len(paths) == 1:
        codes = [code for code in codes if not _is_aside(code, paths[0])]
    if not codes:
        raise ProposalFailed("no-edit", "the reply has no SEARCH/REPLACE block and no whole file")
    if len(paths) != 1 or len(codes) != 1:
        raise ProposalFailed("no-edit", "put each file's path on the line above its fence")
    return [_whole(paths[0], codes[0], codes[0].lines, tree)]


def _is_aside(code: Code, path: str) -> bool:
    language, suffix = code.info.lower(), PurePosixPath(path).suffix.lstrip(".")
    if language in ("diff", "patch"):
        return language != suffix
    return language in ASIDES and suffix not in {*ASIDES, "", "md"}


def _whole(path: str, code: Code, lines: tuple[str, ...], tree: Tree) -> Rewrite:
    """Refuses the signs that a fence holds only a part of the file."""
    old = Text.of(tree[path]).lines if path in tree else ()
    if gap := next((line for line in lines if ELISION.match(line) and line not in old), None):
        raise ProposalFailed("bad-edit", f"{path} skips code at {one_line(gap)!r}; leave none out")
    if path.endswith(".py") and (name := lost_definition(readable(old), "\n".join(lines))):
        raise ProposalFailed("bad-edit", f"{path} uses {name} but has lost it; give the whole file")
    fenced = [any(line.startswith(code.mark) for line in text) for text in (old, lines)]
    if fenced == [True, False]:
        raise ProposalFailed("bad-edit", f"{path} holds {code.mark}; put it in a longer fence")
    return Rewrite(path, lines)
