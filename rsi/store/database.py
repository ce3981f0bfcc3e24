"""The ledger's SQLite file: its format, and durable access to it from any thread."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from threading import RLock
from typing import Any

from rsi.errors import RsiError
from rsi.store.files import replacing

FORMAT = 1
_FETCHED = 100


class NewerFormat(RsiError):
    pass


class Database:
    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path, self.writable = path, writable
        self._lock = RLock()
        with self._guarded():
            self._connection = sqlite3.connect(
                f"{path.as_uri()}?mode={'rw' if writable else 'ro'}",
                uri=True,
                timeout=30,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            self._check_format()
            self.rows("PRAGMA synchronous = FULL")
        except RsiError:
            self.close()
            raise

    @staticmethod
    def create(path: Path) -> None:
        parts = files("rsi.store").joinpath("schema").iterdir()
        schema = "".join(part.read_text(encoding="utf-8") for part in parts)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(
                f"PRAGMA journal_mode = WAL; BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT"
            )

    def close(self) -> None:
        self._connection.close()

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, values).fetchall()

    def each(self, sql: str, *values: object) -> Iterator[Any]:
        """Like `rows`, for more of them than memory should hold."""
        with self._guarded():
            cursor = self._connection.execute(sql, values)
        while True:
            with self._guarded():
                some = cursor.fetchmany(_FETCHED)
            if not some:
                return
            yield from some

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def insert(self, table: str, *, on_conflict: str = "ABORT", **row: object) -> int:
        sql = f"INSERT OR {on_conflict} INTO {table} ({','.join(row)}) VALUES (:{',:'.join(row)})"
        with self._guarded():
            return self._connection.execute(sql, row).lastrowid or 0

    def note(self, key: str) -> Any:
        return json.loads(self.value("SELECT value FROM notes WHERE key = ?", key) or "null")

    def set_note(self, key: str, value: object) -> None:
        self.insert("notes", on_conflict="REPLACE", key=key, value=json.dumps(value))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing for a writer, and one moment's view for a reader. It may be nested."""
        with self._guarded():
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute("BEGIN")
                yield

    def copy_to(self, path: Path) -> None:
        with self._guarded(), replacing(path) as draft, closing(sqlite3.connect(draft)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")  # a draft needs no rollback
            self._connection.backup(copy)

    def _check_format(self) -> None:
        found = self.value("PRAGMA user_version")
        if found > FORMAT:
            raise NewerFormat(
                f"{self.path} has format {found}, and this rsi reads up to {FORMAT}; upgrade rsi"
            )
        if found < 1:
            raise RsiError(f"{self.path} is not a ledger; `rsi restore` brings back the last one")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.OperationalError as error:
                raise RsiError(
                    f"cannot use {self.path}: {error}; check permissions and the free disk space"
                ) from error
            except sqlite3.DatabaseError as error:
                if type(error) is not sqlite3.DatabaseError:
                    raise
                raise RsiError(
                    f"{self.path} is damaged: {error}; `rsi restore` brings back the last snapshot"
                ) from error


def storable(text: str) -> str:
    """Text from outside may hold lone surrogates, which SQLite and JSON files cannot."""
    return text.encode(errors="replace").decode()
