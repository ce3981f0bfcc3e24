"""Gets each tree to a worker once: the first whole, and the rest as changes to the first."""

from collections import OrderedDict
from collections.abc import Container, Mapping
from dataclasses import dataclass

from rsi.trees.tree import File, Tree

KEPT_TREES = 128


@dataclass(frozen=True)
class Parcel:
    tree: str
    changes: Mapping[str, File | None]
    discard: tuple[str, ...]


class Sender:
    """The loop's record of what one worker has. Parcels must arrive in the order of packing."""

    def __init__(self) -> None:
        self._first = Tree({})
        self._sent: OrderedDict[str, None] = OrderedDict()

    def pack(self, tree: Tree, in_use: Container[str]) -> Parcel | None:
        if tree.id in self._sent:
            self._sent.move_to_end(tree.id)
            return None
        discard = tuple(name for name in list(self._sent)[: 1 - KEPT_TREES] if name not in in_use)
        for name in discard:
            del self._sent[name]
        self._sent[tree.id] = None
        parcel = Parcel(tree.id, tree.changes_since(self._first), discard)
        self._first = self._first or tree
        return parcel


class Shelf(dict[str, Tree]):
    """A worker's trees."""

    _first = Tree({})

    def unpack(self, parcel: Parcel) -> None:
        for name in parcel.discard:
            del self[name]
        self[parcel.tree] = self._first.changed(parcel.changes)
        self._first = self._first or self[parcel.tree]
