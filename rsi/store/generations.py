"""Kept solvers, and what has been measured of each since its keep."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from rsi.store.database import Database
from rsi.store.record import Generation, Reading, Rescore, number_of
from rsi.store.runs import Purpose

_RECENT_READINGS = 10
_ALL = 2**62
_NUMBER = "CAST(substr(generation, 2) AS INTEGER)"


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
        """Oldest first. Only `measured` gives their readings and rescores."""
        return list(self._each("ORDER BY number"))

    def get(self, tag: str) -> Generation:
        [generation] = self._each("WHERE number = ?", number_of(tag))
        return generation

    def incumbent(self) -> Generation:
        [generation] = self._each("ORDER BY number DESC LIMIT 1")
        return generation

    def best(self, upto: int = _ALL) -> Generation:
        """The latest that was not kept for its cost alone, which may have lost a little."""
        where = "WHERE number <= ? AND json_extract(record, '$.kind') != 'cheaper'"
        [generation] = self._each(f"{where} ORDER BY number DESC LIMIT 1", upto)
        return generation

    def with_commit(self, start: str) -> Generation | None:
        where = "WHERE substr(commit_id, 1, length(?1)) = ?1 ORDER BY number LIMIT 1"
        return next(self._each(where, start), None)

    def uncommitted(self) -> list[Generation]:
        """They are committed in order, so these are the newest."""
        newest = "SELECT number FROM generations WHERE commit_id NOT NULL ORDER BY 1 DESC LIMIT 1"
        return list(self._each(f"WHERE number > coalesce(({newest}), -1) ORDER BY number"))

    def trees(self) -> set[str]:
        return {tree for (tree,) in self._database.rows("SELECT tree FROM generations")}

    def measured(self, first: int = 0, last: int = _ALL) -> Iterator[Generation]:
        """Those with these numbers and between, oldest first."""
        rescores: dict[str, list[Rescore]] = defaultdict(list)
        for tag, record in self._database.rows(
            f"SELECT generation, record FROM rescores WHERE {_NUMBER} BETWEEN ? AND ?", first, last
        ):
            rescores[tag].append(Rescore.model_validate_json(record))
        for kept in self._each("WHERE number BETWEEN ? AND ? ORDER BY number", first, last):
            rows = self._database.rows(
                "SELECT json_set(record, '$.conditions', conditions)"
                " FROM readings INDEXED BY readings_by_pool"
                " WHERE generation = ? AND purpose = ? ORDER BY round",
                *(kept.tag, Purpose.READING),
            )
            readings = [Reading.model_validate_json(record) for (record,) in rows]
            yield _with(kept, readings, rescores[kept.tag])

    def rescored_since(self, rescore: int) -> tuple[int, list[int]]:
        """The latest rescore's id, and the numbers of the generations rescored after this one."""
        rows = self._database.rows(f"SELECT id, {_NUMBER} FROM rescores WHERE id > ?", rescore)
        return max((row[0] for row in rows), default=rescore), [row[1] for row in rows]

    def total_gain(self, tag: str) -> float | None:
        """Over v0, as last measured."""
        gain: float | None = self._database.value(
            "SELECT json_extract(record, '$.gain') FROM rescores WHERE generation = ?"
            " AND json_extract(record, '$.against') = 'v0' ORDER BY id DESC LIMIT 1",
            tag,
        )
        return gain

    def last_read(self, conditions: str, before: int) -> str | None:
        """The tag of the newest generation with a pool under these conditions, at that round."""
        sql = "SELECT generation FROM readings WHERE conditions = ? AND round < ?"
        tag: str | None = self._database.value(
            f"{sql} ORDER BY round DESC LIMIT 1", conditions, before
        )
        return tag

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

    def _each(self, rest: str, *values: object) -> Iterator[Generation]:
        sql = f"SELECT json_set(record, '$.commit', commit_id) FROM generations {rest}"
        rows = self._database.each(sql, *values)
        return (Generation.model_validate_json(record) for (record,) in rows)


def _with(generation: Generation, readings: list[Reading], rescores: list[Rescore]) -> Generation:
    measured: dict[str, object] = {"readings": tuple(readings), "rescores": tuple(rescores)}
    if recent := [r for r in readings[-_RECENT_READINGS:] if r.cost_unit == readings[-1].cost_unit]:
        measured["cost_unit"] = recent[-1].cost_unit
        measured["cost_per_task"] = fmean(reading.cost_per_task for reading in recent)
        measured["wall_s_per_task"] = fmean(reading.wall_s_per_task for reading in recent)
    return generation.model_copy(update=measured)
