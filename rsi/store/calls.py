"""Model calls and what they cost."""

import hashlib
import json
import math
from dataclasses import asdict
from typing import Any, Literal

from rsi.store.database import Database, storable
from rsi.store.tallies import SPEND
from rsi.store.transcripts import Transcripts

Payer = Literal["proposer", "solver", "experiment"]


class Calls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._transcripts = Transcripts(database)

    def open(
        self, round: int | None, payer: Payer, started: float, model: str, request: str, usd: float
    ) -> int:
        with self._database.transaction():
            call = self._database.insert(
                "calls",
                round=round,
                payer=payer,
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
            SPEND.amend(self._database, call)

    def usd_in_round(self, round: int, payer: Payer | None = None) -> float:
        return self._usd("round = ?", round, payer)

    def usd_since(self, moment: float = 0, payer: Payer | None = None) -> float:
        if moment:
            return self._usd("started >= ?", moment, payer)
        spent = SPEND.read(self._database)
        return math.fsum(usd for by, (usd,) in spent.items() if payer in (None, by))

    def _usd(self, where: str, value: float, payer: Payer | None) -> float:
        sql = f"SELECT total(usd) FROM calls WHERE {where} AND payer = coalesce(?, payer)"
        return float(self._database.value(sql, value, payer))


def _sha256(text: str) -> str:
    return hashlib.sha256(storable(text).encode()).hexdigest()
