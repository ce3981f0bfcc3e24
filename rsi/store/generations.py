"""Kept solvers, and what has been measured of each since its keep."""

from collections import defaultdict
from statistics import fmean

from rsi.store.database import Database
from rsi.store.record import Generation, Reading, Rescore
from rsi.store.runs import Purpose

_RECENT_READINGS = 10


class Generations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, generation: Generation, message: str) -> None:
        self._database.insert(
            "generations",
            number=generation.number,
            tree=generation.tree,
            record=generation.model_dump_json(),
            message=message,
        )

    def all(self) -> list[Generation]:
        """Oldest first, without their readings and rescores."""
        return self._select("ORDER BY number")

    def incumbent(self) -> Generation:
        return self._select("ORDER BY number DESC LIMIT 1")[0]

    def best(self) -> Generation:
        """The latest that was not kept for its cost alone, which may have lost a little."""
        where = "WHERE json_extract(record, '$.kind') != 'cheaper'"
        return self._select(f"{where} ORDER BY number DESC LIMIT 1")[0]

    def measured(self) -> list[Generation]:
        readings: dict[str, list[Reading]] = defaultdict(list)
        for tag, record in self._database.rows(
            "SELECT generation, json_set(record, '$.conditions', conditions) FROM readings"
            " WHERE purpose = ? ORDER BY round",
            Purpose.READING,
        ):
            readings[tag].append(Reading.model_validate_json(record))
        rescores: dict[str, list[Rescore]] = defaultdict(list)
        for tag, record in self._database.rows("SELECT generation, record FROM rescores"):
            rescores[tag].append(Rescore.model_validate_json(record))
        return [_with(kept, readings[kept.tag], rescores[kept.tag]) for kept in self.all()]

    def message(self, generation: Generation) -> str:
        sql = "SELECT message FROM generations WHERE number = ?"
        return str(self._database.value(sql, generation.number))

    def set_commit(self, generation: Generation, commit: str) -> None:
        sql = "UPDATE generations SET commit_id = ? WHERE number = ?"
        self._database.rows(sql, commit, generation.number)

    def add_reading(self, tag: str, purpose: Purpose, conditions: str, reading: Reading) -> None:
        self._database.insert(
            "readings",
            on_conflict="REPLACE",
            round=reading.round,
            purpose=purpose,
            generation=tag,
            conditions=conditions,
            record=reading.model_dump_json(),
        )

    def pooled(
        self, tag: str, conditions: str, before: int, most: int
    ) -> list[tuple[int, Purpose]]:
        """The round and purpose of the latest readings in a pool, oldest first."""
        rows = self._database.rows(
            "SELECT round, purpose FROM readings WHERE generation = ? AND conditions = ?"
            " AND round < ? ORDER BY round DESC, purpose = ? LIMIT ?",
            *(tag, conditions, before, Purpose.READING, most),
        )
        return [(round, Purpose(purpose)) for round, purpose in reversed(rows)]

    def add_rescore(self, tag: str, rescore: Rescore) -> None:
        self._database.insert("rescores", generation=tag, record=rescore.model_dump_json())
        self._database.set_note("snapshot is current", False)

    def _select(self, order: str) -> list[Generation]:
        rows = self._database.rows(
            f"SELECT json_set(record, '$.commit', commit_id) FROM generations {order}"
        )
        return [Generation.model_validate_json(record) for (record,) in rows]


def _with(generation: Generation, readings: list[Reading], rescores: list[Rescore]) -> Generation:
    measured: dict[str, object] = {"readings": tuple(readings), "rescores": tuple(rescores)}
    if recent := [r for r in readings[-_RECENT_READINGS:] if r.cost_unit == readings[-1].cost_unit]:
        measured["cost_unit"] = recent[-1].cost_unit
        measured["cost_per_task"] = fmean(reading.cost_per_task for reading in recent)
        measured["wall_s_per_task"] = fmean(reading.wall_s_per_task for reading in recent)
    return generation.model_copy(update=measured)
