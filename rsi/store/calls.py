"""Model calls and what they cost."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from rsi.store.database import Database, storable
from rsi.store.tallies import SPEND
from rsi.store.transcripts import Transcripts

Payer = Literal["proposer", "solver", "experiment"]

_BY = "payer = coalesce(?, payer)"


@dataclass(frozen=True)
class _Selection:
    where: str
    values: tuple[object, ...]
    join: str = ""

    def total(self, database: Database) -> float:
        sql = f"SELECT total(usd) FROM calls {self.join} WHERE {self.where}"
        return float(database.value(sql, *self.values))

    def between(self, database: Database, after: int, upto: int) -> float:
        """Written so that SQLite reads no call outside these ids."""
        source = f"calls NOT INDEXED {self.join and f'CROSS {self.join}'}"
        sql = f"SELECT total(usd) FROM {source} WHERE id > ? AND id <= ? AND {self.where}"
        return float(database.value(sql, after, upto, *self.values))


class Calls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._transcripts = Transcripts(database)
        self._in_flight: dict[int, float] = {}  # with what each has reserved
        self.dearest = 0.0  # of the reservations made through this object
        self._settled: dict[_Selection, tuple[int, float]] = {}  # up to which call, and their sum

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
            self._in_flight[call] = usd
            self.dearest = max(self.dearest, usd)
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
            self._in_flight.pop(call, None)

    def usd_held(self) -> float:
        """By the calls in flight. It is part of every other sum."""
        with self._database.transaction():
            return sum(self._in_flight.values())

    def usd_in_round(self, round: int, payer: Payer | None = None) -> float:
        return self._usd(_Selection(f"round = ? AND {_BY}", (round, payer)))

    def usd_in_stage(self, experiment: str, stage: str) -> float:
        """Over all its amendments."""
        join = "JOIN experiment_calls ON call = id"
        return self._usd(_Selection("name = ? AND stage = ?", (experiment, stage), join))

    def usd_since(self, moment: float = 0, payer: Payer | None = None) -> float:
        def ever() -> float:
            spent = SPEND.read(self._database)
            return math.fsum(usd for by, (usd,) in spent.items() if payer in (None, by))

        selection = _Selection(f"started >= ? AND {_BY}", (moment, payer))
        return self._usd(selection, None if moment else ever)

    def _usd(self, selection: _Selection, whole: Callable[[], float] | None = None) -> float:
        """Every call checks the caps, so the writer sums only once those that cannot change."""
        database = self._database
        with database.transaction():
            last = database.value("SELECT coalesce(max(id), 0) FROM calls")
            if selection not in self._settled:
                usd = whole() if whole else selection.total(database)
                if database.writable and not self._in_flight:
                    self._settled[selection] = last, usd
                return usd
            upto, usd = self._settled[selection]
            settled = min(self._in_flight, default=last + 1) - 1
            usd += selection.between(database, upto, settled)
            self._settled[selection] = settled, usd
            return usd + selection.between(database, settled, last)


def _sha256(text: str) -> str:
    return hashlib.sha256(storable(text).encode()).hexdigest()
