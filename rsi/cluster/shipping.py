"""Gets each tree to a worker once: the first whole, and the rest as changes to the first."""

import itertools
from collections import OrderedDict
from collections.abc import Container, Mapping
from dataclasses import dataclass
from threading import Event

from rsi.errors import Stopped
from rsi.trees.tree import File, Tree

KEPT_TREES = 128
_FIRST = 0
_POLL_S = 0.005


@dataclass(frozen=True)
class Parcel:
    """Goes with every run. Only the first to have its number holds anything."""

    number: int
    changes: Mapping[str, File | None] | None = None
    discard: tuple[int, ...] = ()


class Sender:
    """The loop's record of what one worker has."""

    def __init__(self) -> None:
        self._first: Tree | None = None
        self._numbers = itertools.count(_FIRST + 1)
        self._sent: OrderedDict[str, int] = OrderedDict()

    def pack(self, tree: Tree, in_use: Container[int]) -> Parcel:
        if self._first is None:
            self._first = tree
            return Parcel(_FIRST, dict(tree))
        if tree == self._first:
            return Parcel(_FIRST)
        if tree.id in self._sent:
            self._sent.move_to_end(tree.id)
            return Parcel(self._sent[tree.id])
        stalest = list(self._sent.items())[: 1 - KEPT_TREES]
        discard = tuple(self._sent.pop(name) for name, number in stalest if number not in in_use)
        number = self._sent[tree.id] = next(self._numbers)
        return Parcel(number, tree.changes_since(self._first), discard)


class Shelf:
    """A worker's trees. Parcels may come in any order, each in a thread of its own."""

    def __init__(self, stop: Event) -> None:
        self._stop = stop
        self._trees: dict[int, Tree] = {}

    def unpack(self, parcel: Parcel) -> Tree:
        for number in parcel.discard:
            del self._trees[number]
        if parcel.changes is not None:
            base = Tree({}) if parcel.number == _FIRST else self._await(_FIRST)
            self._trees[parcel.number] = base.changed(parcel.changes)
        return self._await(parcel.number)

    def _await(self, number: int) -> Tree:
        while number not in self._trees:
            if self._stop.wait(_POLL_S):
                raise Stopped
        return self._trees[number]
