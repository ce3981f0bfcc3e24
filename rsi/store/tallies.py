"""Sums over the whole ledger, which read only the rows that came since the last round ended."""

from dataclasses import dataclass
from typing import Any

from rsi.store.database import Database


@dataclass(frozen=True)
class Tally:
    table: str
    sums: str
    """A query of the rows past the rowid `?`. It gives a key and its numbers, row by row."""

    def read(self, database: Database) -> dict[str, list[Any]]:
        with database.transaction():
            last, totals = database.note(self._note) or (0, dict[str, list[Any]]())
            for key, *numbers in database.rows(self.sums, last):
                before = totals.get(key, [0] * len(numbers))
                totals[key] = [old + new for old, new in zip(before, numbers, strict=True)]
        return totals

    def bring_forward(self, database: Database) -> None:
        last = database.value(f"SELECT coalesce(max(rowid), 0) FROM {self.table}")
        database.set_note(self._note, (last, self.read(database)))

    def amend(self, database: Database, rowid: int) -> None:
        """This row has changed. If it was counted already, the count starts anew."""
        sql = "DELETE FROM notes WHERE key = ? AND json_extract(value, '$[0]') >= ?"
        database.rows(sql, self._note, rowid)

    @property
    def _note(self) -> str:
        return f"tally of {self.table}"


# A plus sign keeps SQLite from walking a whole index for the sake of its order.
SPEND = Tally("calls", "SELECT payer, total(usd) FROM calls WHERE id > ? GROUP BY +payer")
OUTCOMES = Tally(
    "rounds",
    "SELECT json_extract(record, '$.outcome'), count(*) FROM rounds"
    " WHERE number > ? AND record IS NOT NULL GROUP BY 1",
)
GATE_USES = Tally(
    "runs",
    "SELECT task, count(DISTINCT round), count(*) FROM (SELECT DISTINCT task, round, seed"
    " FROM runs NOT INDEXED WHERE id > ? AND purpose = 'gate') GROUP BY task",
)
"""For each task, the verdicts that it had a part in, and the instances that they used."""

TALLIES = (SPEND, OUTCOMES, GATE_USES)
