"""Every run that was made."""

from dataclasses import asdict, dataclass, fields
from enum import StrEnum

from rsi.stats.plan import Outcome
from rsi.store.database import Database, storable
from rsi.store.transcripts import Kind, Transcripts


class Purpose(StrEnum):
    SMOKE = "smoke"  # a new proposal, alone, before it joins the others on trial
    PRACTICE = "practice"
    PROBE = "probe"  # for the proposer: its survey of the working line, and its agent's tools
    COMPARE = "compare"
    CHECK = "check"
    READING = "reading"
    GATE = "gate"
    TOTAL = "total"
    RESCORE = "rescore"
    EXPERIMENT = "experiment"

    @property
    def hidden(self) -> bool:
        return self in (Purpose.READING, Purpose.GATE) or self.sealed

    @property
    def sealed(self) -> bool:
        """Its runs choose nothing, so a finite task keeps a part of its instances for them."""
        return self in (Purpose.TOTAL, Purpose.RESCORE, Purpose.EXPERIMENT)

    @property
    def seen(self) -> bool:
        """By the proposer. `rsi check` runs the hidden tasks too, on instances of its own."""
        return not self.hidden and self != Purpose.CHECK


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
    usd: float | None = None  # at uncached prices, if the solver has a model
    # These three are never kept for a hidden run.
    log: str = ""
    answer: str = ""  # the start of its JSON
    trace: str = ""  # of its model calls

    @property
    def failed(self) -> bool:
        return self.status != "ok"

    @property
    def cost(self) -> float:
        return self.cpu_s if self.usd is None else self.usd

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.score, self.cost, self.failed, self.usd or 0.0)


_TEXTS: tuple[Kind, ...] = ("log", "answer", "trace")
_COLUMNS = ", ".join(
    f"coalesce((SELECT text FROM transcripts WHERE kind = '{name}' AND owner = runs.id), '')"
    if name in _TEXTS
    else name
    for name in (field.name for field in fields(StoredRun))
)
_SEEN = ", ".join(f"'{purpose}'" for purpose in Purpose if purpose.seen)


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._transcripts = Transcripts(database)

    def add(self, round: int | None, conditions: str, run: StoredRun) -> None:
        row = asdict(run) | {"error": storable(run.error)}
        texts = {kind: row.pop(kind) for kind in _TEXTS}
        with self._database.transaction():
            stored = self._database.insert("runs", round=round, conditions=conditions, **row)
            for kind, text in texts.items():
                if text:
                    self._transcripts.add(kind, stored, text)

    def of_round(self, round: int, purpose: Purpose | None = None) -> list[StoredRun]:
        return self._select("round = ?1 AND purpose = coalesce(?2, purpose)", round, purpose)

    def recent_practice(self, tree: str, conditions: str, rounds: int) -> list[StoredRun]:
        """A tree's runs on practice instances, outside rounds and in the last few."""
        return self._select(
            "(round IS NULL OR round > (SELECT coalesce(max(number), 0) FROM rounds) - ?)"
            " AND purpose IN (?, ?) AND +tree = ? AND conditions = ?",  # + means: find by round
            *(rounds, Purpose.PRACTICE, Purpose.COMPARE, tree, conditions),
        )

    def practised(self, tree: str, conditions: str, most: int) -> list[StoredRun]:
        """A tree's latest runs that the proposer may see, newest first."""
        where = f"tree = ? AND conditions = ? AND purpose IN ({_SEEN})"
        return self._select(where, tree, conditions, most, order="id DESC LIMIT ?")

    def any_valid(self, tree: str, conditions: str, purpose: Purpose) -> bool:
        where = "tree = ? AND conditions = ? AND purpose = ? AND status = 'ok'"
        return bool(self._select(where, tree, conditions, purpose, order="id LIMIT 1"))

    def count(self, round: int) -> int:
        return int(self._database.value("SELECT count(*) FROM runs WHERE round = ?", round))

    def _select(self, where: str, *values: object, order: str = "id") -> list[StoredRun]:
        sql = f"SELECT {_COLUMNS} FROM runs WHERE {where} ORDER BY {order}"
        return [StoredRun(*row) for row in self._database.rows(sql, *values)]
