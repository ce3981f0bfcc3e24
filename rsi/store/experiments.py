"""Experiments in the ledger: each version of a manifest, and all that was observed under it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rsi.store.database import Database, storable
from rsi.store.experiment_record import (
    Experiment,
    Observation,
    StageName,
    Unit,
    Version,
)
from rsi.store.runs import Purpose, StoredRun
from rsi.store.workspace import Workspace

_CALLS = "experiment_calls JOIN calls ON calls.id = call"
_RUN_COLUMNS = "purpose, tree, task, seed, status, score, cpu_s, wall_s, error, usd"
_CALL_COLUMNS = (
    *("series", "stage", "started", "model", "usd", "usage", "seconds", "error"),
    *("request_sha256", "reply_sha256", "request", "reply"),
)


def results_folder(workspace: Workspace) -> Path:
    return workspace.record.parent / "experiments"


def key_of(unit: Unit) -> str:
    return json.dumps([unit.model, unit.task, unit.seed, unit.repeat])


class Experiments:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Experiment]:
        names = self._database.rows("SELECT DISTINCT name FROM experiments ORDER BY name")
        return [self.get(name) for (name,) in names]

    def get(self, name: str) -> Experiment:
        """It must have been frozen."""
        versions = self.versions(name)
        newest, outcome = versions[-1], versions[-1].outcome
        return Experiment(
            name=name,
            hypothesis=newest.manifest["hypothesis"],
            smallest_effect=newest.manifest["smallest_effect"],
            verdict=outcome and outcome.verdict,
            reason=outcome.reason if outcome else "it is frozen, and has not been run",
            withdrawn=newest.retraction is not None,
            findings=outcome.stages[-1].findings if outcome else (),
            usd=self._database.value(f"SELECT total(usd) FROM {_CALLS} WHERE name = ?", name),
            versions=tuple(versions),
        )

    def versions(self, name: str) -> list[Version]:
        sql = "SELECT record FROM experiments WHERE name = ? ORDER BY amendment"
        return [Version.model_validate_json(record) for (record,) in self._database.rows(sql, name)]

    def save(self, name: str, version: Version) -> None:
        row = {"name": name, "amendment": version.amendment, "record": version.model_dump_json()}
        self._database.insert("experiments", on_conflict="REPLACE", **row)

    def runs(self, tree: str, conditions: str, newest: int = -1) -> list[StoredRun]:
        """All that experiments have made of this solver, or the newest so many; oldest first."""
        sql = (
            f"SELECT {_RUN_COLUMNS} FROM runs INDEXED BY runs_by_round WHERE round IS NULL"
            " AND (purpose, tree, conditions) = (?, ?, ?) ORDER BY id DESC LIMIT ?"
        )
        rows = self._database.rows(sql, Purpose.EXPERIMENT, tree, conditions, newest)
        return [StoredRun(*row) for row in reversed(rows)]

    def series(self, name: str, number: int) -> "Series":
        return Series(self._database, name, number)

    def calls(self, name: str) -> Iterator[dict[str, Any]]:
        """Raw, with their usage and hashes, oldest first."""
        sql = f"SELECT {', '.join(_CALL_COLUMNS)} FROM {_CALLS} WHERE name = ? ORDER BY call"
        for row in self._database.rows(sql, name):
            call = dict(zip(_CALL_COLUMNS, row, strict=True))
            yield call | {"usage": json.loads(call["usage"] or "null")}


@dataclass(frozen=True)
class Series:
    """One draw of an experiment's instances, and the work done on them."""

    database: Database
    name: str
    number: int

    def observed(self) -> dict[str, list[Observation]]:
        """By the key of their unit."""
        sql = "SELECT unit, observations FROM experiment_units WHERE name = ? AND series = ?"
        rows = self.database.rows(sql, self.name, self.number)
        return {unit: [Observation(**each) for each in json.loads(lot)] for unit, lot in rows}

    def add_observations(self, observations: Sequence[Observation]) -> None:
        lot = json.dumps([each.model_dump() for each in observations], ensure_ascii=False)
        unit = key_of(observations[0].unit)
        self._insert("experiment_units", unit=unit, observations=storable(lot))

    def reply(self, key: str) -> str | None:
        sql = "SELECT reply FROM experiment_replies WHERE name = ? AND series = ? AND key = ?"
        reply: str | None = self.database.value(sql, self.name, self.number, key)
        return reply

    def add_reply(self, key: str, reply: str) -> None:
        self._insert("experiment_replies", key=key, reply=reply)

    def open_call(self, call: int, stage: StageName, request: str) -> None:
        self._insert("experiment_calls", call=call, stage=stage, request=storable(request))

    def settle_call(self, call: int, reply: str) -> None:
        sql = "UPDATE experiment_calls SET reply = ? WHERE call = ?"
        self.database.rows(sql, storable(reply), call)

    def spent(self, stage: StageName) -> tuple[int, float]:
        """Calls and dollars."""
        sql = f"SELECT count(*), total(usd) FROM {_CALLS} WHERE (name, stage, series) = (?, ?, ?)"
        [(calls, usd)] = self.database.rows(sql, self.name, stage, self.number)
        return calls, usd

    def reached(self, model: str) -> bool:
        """Whether a call to this model was ever answered."""
        sql = f"SELECT 1 FROM {_CALLS} WHERE (name, series, model) = (?, ?, ?)"
        answered = f"{sql} AND reply_sha256 NOT NULL AND error IS NULL LIMIT 1"
        return bool(self.database.value(answered, self.name, self.number, model))

    def _insert(self, table: str, **row: Any) -> None:
        self.database.insert(table, name=self.name, series=self.number, **row)
