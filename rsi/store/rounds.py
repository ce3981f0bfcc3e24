"""Rounds: the open one's progress, and the record of each that has ended."""

from collections.abc import Iterator
from dataclasses import dataclass

from rsi.store.database import Database, storable
from rsi.store.record import Intervention, Odds, Round, RoundKind
from rsi.store.tallies import OUTCOMES, TALLIES

_OUTLINE = """json_set(json_remove(record, '$.verdict.looks', '$.verdict.by_task',
    '$.verdict.terms', '$.candidate.odds.options'), '$.resolution', NULL)"""


@dataclass(frozen=True)
class OpenRound:
    number: int
    kind: RoundKind
    started: float
    incumbent: str
    conditions: str
    seconds: float = 0.0
    cap: str | None = None


class Rounds:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, kind: RoundKind, started: float, incumbent: str, conditions: str) -> OpenRound:
        number = self._database.insert(
            "rounds", kind=kind, started=started, incumbent=incumbent, conditions=conditions
        )
        return OpenRound(number, kind, started, incumbent, conditions)

    def open(self) -> OpenRound | None:
        """The round that is under way, or that was interrupted."""
        rows = self._database.rows(
            "SELECT number, kind, started, incumbent, conditions, seconds, cap FROM rounds"
            " WHERE number = (SELECT max(number) FROM rounds) AND record IS NULL"
        )
        return OpenRound(*rows[0]) if rows else None

    def set_seconds(self, number: int, seconds: float) -> None:
        self._database.rows("UPDATE rounds SET seconds = ? WHERE number = ?", seconds, number)

    def set_cap(self, number: int, message: str) -> None:
        self._database.rows("UPDATE rounds SET cap = ? WHERE number = ?", message, number)

    def end(self, round: Round) -> None:
        with self._database.transaction():
            sql = "UPDATE rounds SET record = ? WHERE number = ?"
            self._database.rows(sql, round.model_dump_json(), round.number)
            self._database.rows("DELETE FROM journal")
            self._database.rows("DELETE FROM steps")
            if round.resolution:
                self._database.set_note("resolution", round.resolution.model_dump())
            for tally in TALLIES:
                tally.bring_forward(self._database)
            self._database.set_note("snapshot is current", False)

    def last(self) -> Round | None:
        """The latest that has ended."""
        return next(iter(self.ended(most=1)), None)

    def ended(self, most: int = -1) -> list[Round]:
        """The latest rounds, oldest first."""
        return list(self.newest_first(most))[::-1]

    def newest_first(self, most: int = -1) -> Iterator[Round]:
        return self._each("ORDER BY number DESC LIMIT ?", most)

    def since(self, number: int) -> Iterator[Round]:
        """Those after this one, oldest first."""
        return self._each("AND number > ? ORDER BY number", number)

    def outlines(self) -> Iterator[Round]:
        """All, oldest first, without the parts that only a close look at one round needs."""
        return self._each("AND number > ? ORDER BY number", 0, _OUTLINE)

    def outcomes(self) -> dict[str, int]:
        return {outcome: count for outcome, (count,) in OUTCOMES.read(self._database).items()}

    def get(self, number: int) -> Round | None:
        record = self._database.value("SELECT record FROM rounds WHERE number = ?", number)
        return Round.model_validate_json(record) if record else None

    def rolled_back(self, tree: str, incumbent: str, conditions: str) -> int | None:
        """The round in which the gate refused this very tree, if one did."""
        number: int | None = self._database.value(
            "SELECT number FROM odds JOIN rounds ON number = round WHERE tree = ?"
            " AND incumbent = ? AND conditions = ?"
            " AND json_extract(rounds.record, '$.outcome') = 'rolled-back'",
            *(tree, incumbent, conditions),
        )
        return number

    def file_odds(self, number: int, tree: str, odds: Odds) -> None:
        """The first filing stands."""
        record = odds.model_dump_json()
        self._database.insert("odds", on_conflict="IGNORE", round=number, tree=tree, record=record)

    def odds(self, number: int, tree: str) -> Odds | None:
        sql = "SELECT record FROM odds WHERE round = ? AND tree = ?"
        record = self._database.value(sql, number, tree)
        return Odds.model_validate_json(record) if record else None

    def intervene(self, number: int, intervention: Intervention) -> None:
        self._database.insert(
            "interventions",
            on_conflict="IGNORE",
            round=number,
            kind=intervention.kind,
            detail=storable(intervention.detail),
        )

    def interventions(self, number: int) -> tuple[Intervention, ...]:
        sql = "SELECT kind, detail FROM interventions WHERE round = ? ORDER BY rowid"
        rows = self._database.rows(sql, number)
        return tuple(Intervention(kind=kind, detail=detail) for kind, detail in rows)

    def _each(self, rest: str, value: int, column: str = "record") -> Iterator[Round]:
        sql = f"SELECT {column} FROM rounds WHERE record IS NOT NULL {rest}"
        return (Round.model_validate_json(record) for (record,) in self._database.each(sql, value))
