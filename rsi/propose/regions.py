"""Which files, and which lines of them, a proposal may change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import translate
from functools import cache

from rsi.errors import UsageError
from rsi.propose.text import Text, is_binary
from rsi.trees.tree import File, Tree

# Any language's comment will do: only punctuation may come before the marker.
MARKER = re.compile(
    r"""\s*[^\w\s"'`][^\w"'`]*(?P<word>rsi:(?=begin|end)|EVOLVE-BLOCK-(?=START|END))"""
    r"(?:(?P<end>end|END)|begin|START)\b\s*(?P<name>\w[\w.-]*)?"
)

PAIRS = {  # the second is OpenEvolve's
    "rsi:": ("rsi:begin", "rsi:end"),
    "EVOLVE-BLOCK-": ("EVOLVE-BLOCK-START", "EVOLVE-BLOCK-END"),
}


class BadMarkers(ValueError):
    """A file's markers do not pair up, or cannot be read."""


@dataclass(frozen=True)
class Region:
    """Lines `start` up to `stop`, counted from 0, lie between two markers."""

    path: str
    name: str
    start: int
    stop: int


def is_editable(path: str, editable: Sequence[str]) -> bool:
    """`*` also matches slashes, and a folder's name stands for all that it holds."""
    return bool(editable and _pattern(tuple(editable)).match(path))


def editable_paths(tree: Tree, editable: Sequence[str]) -> list[str]:
    return [path for path in tree if is_editable(path, editable)]


def editable_text_paths(tree: Tree, editable: Sequence[str]) -> list[str]:
    return [path for path in editable_paths(tree, editable) if not is_binary(tree[path])]


@cache
def _pattern(editable: tuple[str, ...]) -> re.Pattern[str]:
    globs = (glob.removeprefix("./").rstrip("/") for glob in editable)
    forms = (form for glob in globs for form in (glob, f"{glob}/*", glob.replace("**/", "")))
    return re.compile("|".join(map(translate, forms)))


def regions_in(path: str, file: File) -> list[Region]:
    if not any(word.encode() in file.data for word in PAIRS) or is_binary(file):
        return []
    regions: list[Region] = []
    name, start, unclosed = "", 0, ""
    for number, line in enumerate(Text.of(file).lines, 1):
        if not (marker := MARKER.match(line)):
            continue
        begin, end = PAIRS[marker["word"]]
        if marker["end"] and name:
            regions.append(Region(path, name, start, number - 1))
            name = ""
        elif marker["end"]:
            raise BadMarkers(f"{path}:{number}: {end} has no {begin}")
        elif name:
            break
        elif marker["word"] == "rsi:":
            name, start = marker["name"] or "region", number
            unclosed = f"{begin} {name} has no {end}"
        else:
            name, start, unclosed = f"block-{len(regions) + 1}", number, f"{begin} has no {end}"
    if name:
        raise BadMarkers(f"{path}:{start}: {unclosed}")
    return regions


def regions_of(tree: Tree, editable: Sequence[str]) -> list[Region]:
    """The marked regions of a solver's editable files."""
    paths = editable_paths(tree, editable)
    try:
        return [region for path in paths for region in regions_in(path, tree[path])]
    except BadMarkers as error:
        raise UsageError(f"{error}; markers come in pairs and do not nest") from error
