"""Model calls and what they cost."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

from rsi.store.database import Database, storable
from rsi.store.transcripts import Transcripts


class Calls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._transcripts = Transcripts(database)

    def open(self, round: int | None, started: float, model: str, request: str, usd: float) -> int:
        with self._database.transaction():
            call = self._database.insert(
                "calls",
                round=round,
                started=started,
                model=model,
                usd=usd,
                request_sha256=_sha256(request),
            )
            self._transcripts.add("request", call, request)
        return call

    def settle(
        self, call: int, reply: str, usd: float, usage: Any, seconds: float, error: str | None
    ) -> None:
        with self._database.transaction():
            self._database.rows(
                "UPDATE calls SET usd = ?, reply_sha256 = ?, usage = ?, seconds = ?, error = ?"
                " WHERE id = ?",
                usd,
                _sha256(reply),
                json.dumps(asdict(usage)),
                seconds,
                error and storable(error),
                call,
            )
            self._transcripts.add("reply", call, reply)

    def usd_in_round(self, round: int) -> float:
        return float(self._database.value("SELECT total(usd) FROM calls WHERE round = ?", round))

    def usd_since(self, moment: float = 0) -> float:
        return float(
            self._database.value("SELECT total(usd) FROM calls WHERE started >= ?", moment)
        )


def _sha256(text: str) -> str:
    return hashlib.sha256(storable(text).encode()).hexdigest()
