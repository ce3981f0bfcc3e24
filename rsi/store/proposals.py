"""Every attempt at a proposal, and what became of it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from rsi.store.database import Database, storable

LIVE = ("on trial", "folded", "near miss")
"""The fates of proposals that may yet be part of a keep."""

UNTRIED = "set aside"
"""The fate of a proposal that lost its turn through no fault of its own, and may come again."""

CREDITED = 2_000
"""How many of the latest proposals count towards a lesson's credit."""


@dataclass(frozen=True)
class Proposal:
    number: int
    round: int
    parent: str
    tree: str | None
    fingerprint: str | None  # None unless it was let in to practice
    summary: str
    reasoning: str
    fate: str
    detail: str
    odds: Any = None  # as JSON values
    method: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, round: int, **texts: str | None) -> int:
        row: dict[str, Any] = {column: text and storable(text) for column, text in texts.items()}
        return self._database.insert(
            "proposals", round=round, **({"summary": "", "reasoning": "", "detail": ""} | row)
        )

    def add_steps(self, steps: Iterable[tuple[str, ...]]) -> None:
        for step in steps:
            self._database.rows("INSERT INTO steps VALUES (?, ?, ?, ?)", *map(storable, step))

    def steps(self) -> list[Any]:
        """The open round's, in order."""
        return self._database.rows("SELECT * FROM steps ORDER BY rowid")

    def credits(self) -> dict[str, tuple[int, int]]:
        """For each lesson, how many settled proposals had been shown it, and how many paid."""
        rows = self._database.rows(
            "SELECT value, count(*), sum(fate IN ('folded', 'kept')) FROM"
            " (SELECT fate, lessons FROM proposals ORDER BY number DESC LIMIT ?),"
            " json_each(lessons) WHERE fate NOT IN ('on trial', ?) GROUP BY value",
            *(CREDITED, UNTRIED),
        )
        return {name: (shown, helped) for name, shown, helped in rows}

    def set_fate(self, number: int, fate: str, detail: str = "") -> None:
        sql = "UPDATE proposals SET fate = ?, detail = ? WHERE number = ?"
        self._database.rows(sql, fate, storable(detail), number)

    def get(self, number: int) -> Proposal:
        return self._select("WHERE number = ?", number)[0]

    def with_tree(self, tree: str) -> Proposal:
        """The latest one that was let in with these files."""
        where = "WHERE tree = ? AND fingerprint IS NOT NULL ORDER BY number DESC LIMIT 1"
        return self._select(where, tree)[0]

    def of_round(self, round: int) -> list[Proposal]:
        return self._select("WHERE round = ? ORDER BY number", round)

    def count(self, round: int, method: str) -> tuple[int, int]:
        """A round's proposals, and those of them that used this method."""
        sql = "SELECT count(*), total(instr(method, ?) > 0) FROM proposals WHERE round = ?"
        [(made, used)] = self._database.rows(sql, json.dumps(method), round)
        return made, int(used)

    def live(self) -> list[Proposal]:
        return self._select("WHERE fate IN (?, ?, ?) ORDER BY number", *LIVE)

    def near_misses(self, most: int) -> list[Proposal]:
        return self._select("WHERE fate = 'near miss' ORDER BY number DESC LIMIT ?", most)

    def latest(self, most: int) -> list[Proposal]:
        """Of those that gave files; oldest first."""
        return self._select("WHERE tree IS NOT NULL ORDER BY number DESC LIMIT ?", most)[::-1]

    def twin(self, fingerprint: str, conditions: str) -> int | None:
        """An earlier proposal with the same code, tried on the same tasks."""
        number: int | None = self._database.value(
            "SELECT proposals.number FROM proposals JOIN rounds ON rounds.number = round"
            " WHERE fingerprint = ? AND conditions = ? AND fate != ?",
            *(fingerprint, conditions, UNTRIED),
        )
        return number

    def _select(self, where: str, *values: object) -> list[Proposal]:
        rows = self._database.rows(f"SELECT * FROM proposals {where}", *values)
        return [_proposal(row) for row in rows]


def _proposal(row: tuple[Any, ...]) -> Proposal:
    odds, method, lessons = (json.loads(text or "null") for text in row[-3:])
    return replace(Proposal(*row[:-3]), odds=odds, method=tuple(method), lessons=tuple(lessons))
