"""Raw text that is worth having but not worth a full disk."""

from typing import Literal

from rsi.store.database import Database, storable

Kind = Literal["request", "reply", "log", "answer", "trace"]


class Transcripts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, kind: Kind, owner: int, text: str) -> None:
        text = storable(text)
        self._database.insert(
            "transcripts", kind=kind, owner=owner, bytes=len(text.encode()), text=text
        )

    def prune(self, megabytes: float) -> None:
        """Drop the oldest until the rest fit."""
        self._database.rows(
            """DELETE FROM transcripts WHERE id <= (
                   SELECT max(id) FROM (
                       SELECT id, sum(bytes) OVER (ORDER BY id DESC) AS kept FROM transcripts)
                   WHERE kept > ?)""",
            megabytes * 2**20,
        )
