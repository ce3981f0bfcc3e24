"""The free proposer: a pattern search over the constants that a solver marks."""

import re
from collections.abc import Collection, Iterator, Sequence

from rsi.errors import UsageError
from rsi.propose.constants import Constant, constants_in
from rsi.propose.proposer import Draft
from rsi.propose.regions import BadMarkers, editable_paths
from rsi.trees.tree import Tree

STEPS = (1 / 4, 1 / 8, 1 / 2, 1 / 16, 1 / 32)
"""Shares of a constant's range. Bold steps come first, since noise hides the fine ones."""


def constants_of(tree: Tree, editable: Sequence[str]) -> list[Constant]:
    paths = editable_paths(tree, editable)
    try:
        return [constant for path in paths for constant in constants_in(path, tree[path])]
    except BadMarkers as error:
        raise UsageError(str(error)) from error


def tune(
    tree: Tree, editable: Sequence[str], tried: Sequence[str], on_trial: Collection[str]
) -> Draft | None:
    """One new value for the least tried constant, or None once every step has had its trial.

    `tried` and `on_trial` are summaries, oldest first: they are all the memory that it has.
    """
    constants = constants_of(tree, editable)
    openings = {constant: f"Tune {_label(constant, constants)} from " for constant in constants}

    def moves(constant: Constant, summaries: Collection[str]) -> list[str]:
        return [summary for summary in summaries if summary.startswith(openings[constant])]

    def attention(constant: Constant) -> tuple[int, int]:
        """Two values of one constant cannot share a run, so one on trial goes last."""
        return len(moves(constant, on_trial)), len(moves(constant, tried))

    for constant in sorted(constants, key=attention):
        now, past = constant.spelt(constant.value), moves(constant, tried)
        for number in _numbers(constant, past):
            summary = f"{openings[constant]}{now} to {number}"
            if number != now and not {summary, f"{openings[constant]}{number} to {now}"} & {*past}:
                file = constant.written(tree[constant.path], number)
                return Draft(tree.changed({constant.path: file}), summary, method=("tuner",))
    return None


def _label(constant: Constant, constants: Sequence[Constant]) -> str:
    namesakes = [other for other in constants if other.name == constant.name]
    name = constant.name[-80:]
    return name if len(namesakes) == 1 else f"{name} ({namesakes.index(constant) + 1})"


def _numbers(constant: Constant, past: Sequence[str]) -> Iterator[str]:
    """A step that paid is followed by another the same way."""
    now = re.escape(constant.spelt(constant.value))
    arrival = re.compile(rf" from (-?\d+\.?\d*(?:e[-+]\d+)?) to {now}$")
    sources = [float(found[1]) for move in past if (found := arrival.search(move))]
    way = -1 if sources and sources[-1] > constant.value else 1
    for step in STEPS:
        for share in (way * step, -way * step):
            yield constant.spelt(constant.moved(share))
