"""Every run that was made."""

from dataclasses import asdict, dataclass, fields
from enum import StrEnum

from rsi.stats.plan import Outcome
from rsi.store.database import Database, storable
from rsi.store.transcripts import Transcripts


class Purpose(StrEnum):
    SMOKE = "smoke"  # a new proposal, alone, before it joins the others on trial
    PRACTICE = "practice"
    COMPARE = "compare"
    CHECK = "check"
    READING = "reading"
    GATE = "gate"
    TOTAL = "total"
    RESCORE = "rescore"

    @property
    def hidden(self) -> bool:
        return self in (Purpose.READING, Purpose.GATE, Purpose.TOTAL, Purpose.RESCORE)


@dataclass(frozen=True, slots=True)
class StoredRun:
    purpose: str
    tree: str
    task: str
    seed: int
    status: str
    score: float
    cpu_s: float
    wall_s: float
    error: str
    log: str = ""

    @property
    def failed(self) -> bool:
        return self.status != "ok"

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.score, self.cpu_s, self.failed)


_COLUMNS = ", ".join(field.name for field in fields(StoredRun) if field.name != "log")


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._transcripts = Transcripts(database)

    def add(self, round: int | None, conditions: str, run: StoredRun) -> None:
        row = asdict(run) | {"error": storable(run.error)}
        log = row.pop("log")
        with self._database.transaction():
            stored = self._database.insert("runs", round=round, conditions=conditions, **row)
            if log:
                self._transcripts.add("log", stored, log)

    def of_round(self, round: int, purpose: Purpose | None = None) -> list[StoredRun]:
        return self._select("round = ?1 AND purpose = coalesce(?2, purpose)", round, purpose)

    def recent_practice(self, tree: str, conditions: str, rounds: int) -> list[StoredRun]:
        """A tree's runs on practice instances, outside rounds and in the last few."""
        return self._select(
            "(round IS NULL OR round > (SELECT coalesce(max(number), 0) FROM rounds) - ?)"
            " AND purpose IN (?, ?) AND tree = ? AND conditions = ?",
            *(rounds, Purpose.PRACTICE, Purpose.COMPARE, tree, conditions),
        )

    def count(self, round: int) -> int:
        return int(self._database.value("SELECT count(*) FROM runs WHERE round = ?", round))

    def _select(self, where: str, *values: object) -> list[StoredRun]:
        rows = self._database.rows(
            f"SELECT {_COLUMNS}, coalesce(text, '') FROM runs"
            " LEFT JOIN transcripts ON kind = 'log' AND owner = runs.id"
            f" WHERE {where} ORDER BY runs.id",
            *values,
        )
        return [StoredRun(*row) for row in rows]
