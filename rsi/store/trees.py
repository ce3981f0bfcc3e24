"""The files of every generation and proposal, as the ledger keeps them."""

import json

from rsi.store.database import Database
from rsi.trees.tree import File, Tree

_EMPTY = Tree({})


class Trees:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._whole: Tree | None = None  # the last one read; most trees are near the same one

    def save(self, tree: Tree, near: Tree | None = None) -> str:
        """Store a tree whole, or as its differences from one that is stored whole."""
        changes = tree.changes_since(near or _EMPTY)
        listing = {path: file and [file.id, file.executable] for path, file in changes.items()}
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
        if self._whole and self._whole.id == tree_id:
            return self._whole
        [(base, listing)] = self._database.rows(
            "SELECT base, files FROM trees WHERE id = ?", tree_id
        )
        changes = {
            path: entry and self._file(*entry) for path, entry in json.loads(listing).items()
        }
        if base:
            return self.load(base).changed(changes)
        self._whole = Tree(changes)
        return self._whole

    def _file(self, blob: str, executable: bool) -> File:
        return File(self._database.value("SELECT data FROM blobs WHERE id = ?", blob), executable)
