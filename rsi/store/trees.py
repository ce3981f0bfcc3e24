"""The files of every generation and proposal, as the ledger keeps them."""

import json

from rsi.store.database import Database
from rsi.trees.tree import File, Tree

_EMPTY = Tree({})


class Trees:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._whole = _EMPTY  # the last one read; most trees are near it, and share its files

    def save(self, tree: Tree, near: Tree | None = None) -> str:
        """Store a tree whole, or as its differences from one that is stored whole."""
        changes = tree.changes_since(near or _EMPTY)
        listing = {path: _entry(file) for path, file in changes.items()}
        with self._database.transaction():
            for file in filter(None, changes.values()):
                self._database.insert("blobs", on_conflict="IGNORE", id=file.id, data=file.data)
            self._database.insert(
                "trees",
                on_conflict="IGNORE" if near else "REPLACE",
                id=tree.id,
                base=near.id if near else None,
                files=json.dumps(listing),
            )
        return tree.id

    def load(self, tree_id: str) -> Tree:
        if self._whole.id == tree_id:
            return self._whole
        [(base, listing)] = self._database.rows(
            "SELECT base, files FROM trees WHERE id = ?", tree_id
        )
        near, entries = self.load(base) if base else self._whole, json.loads(listing)
        if not base:
            entries = dict.fromkeys(near) | entries
        tree = near.changed(
            {
                path: entry and self._file(*entry)
                for path, entry in entries.items()
                if entry != _entry(near.get(path))
            }
        )
        if not base:
            self._whole = tree
        return tree

    def _file(self, blob: str, executable: bool) -> File:
        return File(self._database.value("SELECT data FROM blobs WHERE id = ?", blob), executable)


def _entry(file: File | None) -> list[str | bool] | None:
    return [file.id, file.executable] if file else None
