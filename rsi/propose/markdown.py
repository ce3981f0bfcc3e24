"""Splits a reply into prose, fenced code and search/replace blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rsi.propose.proposer import ProposalFailed
from rsi.propose.text import indent_of

FENCE = re.compile(r"\s*(?P<mark>`{3,}|~{3,})(?P<info>[^`]*)")
SEARCH = re.compile(r"\s*(?P<mark><{4,9}) ?SEARCH\b>?:?(?P<path>.*)", re.IGNORECASE)
DIVIDER = re.compile(r"\s*={4,9}\s*")
REPLACE = re.compile(r"\s*>{4,9}( ?REPLACE\b.*|\s*)", re.IGNORECASE)
THOUGHT = re.compile(r"\s*<(think|thinking|reasoning)>(.*?)(</\1>|\Z)", re.DOTALL)
# Some chat templates open the thought themselves, so the reply only closes it.
OPENED_THOUGHT = re.compile(r"()((?:(?!<think>).)*?)^</think>", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Code:
    mark: str
    info: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Block:
    search: tuple[str, ...]
    lines: tuple[str, ...]


Part = str | Code | Block
"""A string is one line of prose."""


def without_thought(reply: str) -> str:
    reply = re.sub(r"\r\n?", "\n", reply.encode(errors="replace").decode())
    thought = THOUGHT.match(reply) or OPENED_THOUGHT.match(reply)
    return reply[thought.end() :] if thought else reply


def split(lines: Sequence[str]) -> Iterator[Part]:
    at = 0
    while at < len(lines):
        if search := SEARCH.fullmatch(lines[at]):
            yield search["path"]
            block, at = _block(lines, at + 1, len(search["mark"]))
            yield block
        elif not (fence := FENCE.fullmatch(lines[at])):
            yield lines[at]
            at += 1
        elif _wraps_block(lines, at):
            yield fence["info"]
            at += 1
        else:
            code, at = _code(lines, at, fence["mark"], fence["info"].strip())
            yield code


def _wraps_block(lines: Sequence[str], at: int) -> bool:
    """Fences around blocks are only dress: the markers say where a block begins and ends."""
    before = next((lines[row] for row in range(at - 1, -1, -1) if lines[row].strip()), "")
    if before.lstrip().startswith(">>>>") and not lines[at].strip("`~ \t"):
        return True
    for line in lines[at + 1 : at + 6]:
        if FENCE.fullmatch(line):
            break
        if SEARCH.fullmatch(line):
            return True
    return False


def _block(lines: Sequence[str], start: int, width: int) -> tuple[Block, int]:
    stop = next((at for at in range(start, len(lines)) if REPLACE.fullmatch(lines[at])), None)
    if stop is None:
        raise ProposalFailed("cut-off", "a SEARCH block has no >>>>>>> REPLACE line")
    dividers = [at for at in range(start, stop) if DIVIDER.fullmatch(lines[at])]
    if len(dividers) > 1:  # such as a heading's underline
        dividers = [at for at in dividers if lines[at].rstrip() == "=" * width]
    if len(dividers) != 1 or any(map(SEARCH.fullmatch, lines[start:stop])):
        raise ProposalFailed("bad-edit", "each block needs one SEARCH, one ======= and one REPLACE")
    [middle] = dividers
    return Block(tuple(lines[start:middle]), tuple(lines[middle + 1 : stop])), stop + 1


def _code(lines: Sequence[str], start: int, mark: str, info: str) -> tuple[Code, int]:
    margin, depth = indent_of(lines[start]), 1
    for at in range(start + 1, len(lines)):
        fence = FENCE.fullmatch(lines[at])
        if fence and fence["mark"].startswith(mark) and len(indent_of(lines[at])) < len(margin) + 4:
            depth += 1 if fence["info"].strip() else -1
        if not depth:
            body = tuple(line.removeprefix(margin) for line in lines[start + 1 : at])
            return Code(mark, info, body), at + 1
    raise ProposalFailed("cut-off", f"a {mark} fence is never closed")
