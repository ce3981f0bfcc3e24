"""Which files, and which lines of them, a proposal may change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from rsi.errors import UsageError
from rsi.propose.text import Text, is_binary
from rsi.trees.tree import File, Tree

# Any language's comment will do: only punctuation may come before the marker.
MARKER = re.compile(
    r"""\s*[^\w\s"'`][^\w"'`]*rsi:(?:(?P<end>end)|begin)\b\s*(?P<name>\w[\w.-]*)?"""
)


class BadMarkers(ValueError):
    """A file's markers do not pair up."""


@dataclass(frozen=True)
class Region:
    """Lines `start` up to `stop`, counted from 0, lie between two markers."""

    path: str
    name: str
    start: int
    stop: int


def is_editable(path: str, editable: Sequence[str]) -> bool:
    """`*` also matches slashes, and a folder's name stands for all that it holds."""
    globs = (glob.removeprefix("./").rstrip("/") for glob in editable)
    return any(
        fnmatchcase(path, form)
        for glob in globs
        for form in (glob, f"{glob}/*", glob.replace("**/", ""))
    )


def regions_in(path: str, file: File) -> list[Region]:
    if b"rsi:" not in file.data or is_binary(file):
        return []
    regions = []
    name, start = "", 0
    for number, line in enumerate(Text.of(file).lines, 1):
        if not (marker := MARKER.match(line)):
            continue
        if marker["end"] and name:
            regions.append(Region(path, name, start, number - 1))
            name = ""
        elif marker["end"]:
            raise BadMarkers(f"{path}:{number}: rsi:end has no rsi:begin")
        elif name:
            break
        else:
            name, start = marker["name"] or "region", number
    if name:
        raise BadMarkers(f"{path}:{start}: rsi:begin {name} has no rsi:end")
    return regions


def regions_of(tree: Tree, editable: Sequence[str]) -> list[Region]:
    """The marked regions of a solver's editable files."""
    try:
        return [
            region
            for path, file in tree.items()
            if is_editable(path, editable)
            for region in regions_in(path, file)
        ]
    except BadMarkers as error:
        raise UsageError(f"{error}; markers come in pairs and do not nest") from error
