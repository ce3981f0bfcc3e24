"""Keeps a copy of the ledger up to date, at a cost that follows what has changed.

New rows are those past the copy's last. Triggers list the others, whoever writes them.
"""

import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from rsi.store.database import Database

RENEWAL = 1.25
"""Once the ledger has grown by this factor it is copied whole, which mends any hidden damage."""

_NOTE = "mirror"  # a token that only the ledger and its own latest copy share
_CHANGES = "changed_rows"
_SCHEMA = "SELECT sql FROM {}.sqlite_master ORDER BY name"
_TABLES = f"""
    SELECT name, iif(sql LIKE '%WITHOUT ROWID',
        (SELECT name FROM pragma_table_info(tables.name) WHERE pk = 1), 'rowid')
    FROM main.sqlite_master AS tables
    WHERE type = 'table' AND name != '{_CHANGES}' AND name NOT LIKE 'sqlite%'"""


def mirror(database: Database, path: Path) -> None:
    """After a crash at any point the copy is as it was, or else up to date."""
    last, pages = database.note(_NOTE), database.value("PRAGMA page_count")
    token = secrets.token_hex(8)
    if last and pages < RENEWAL * last["pages"]:
        database.set_note(_NOTE, last | {"token": token})
        if _caught_up(database.path, path, last["token"]):
            database.rows(f"DELETE FROM {_CHANGES}")
            return
    with database.transaction():
        _watch(database)
        database.set_note(_NOTE, {"token": token, "pages": pages})
        database.rows(f"DELETE FROM {_CHANGES}")
    _drop_log(path)
    database.copy_to(path)


def _watch(database: Database) -> None:
    database.rows(f"CREATE TABLE IF NOT EXISTS {_CHANGES} (name TEXT NOT NULL, key NOT NULL)")
    for table, key in database.rows(_TABLES):
        events = {"UPDATE": "old", "DELETE": "old"} | ({} if key == "rowid" else {"INSERT": "new"})
        for event, row in events.items():
            database.rows(
                f"CREATE TRIGGER IF NOT EXISTS {table}_{event.lower()}d AFTER {event} ON {table}"
                f" BEGIN INSERT INTO {_CHANGES} VALUES ('{table}', {row}.{key}); END"
            )


def _caught_up(ledger: Path, path: Path, token: str) -> bool:
    """False if the copy is missing, damaged, or not the one that was last made of this ledger."""
    try:
        with closing(_open(path)) as copy:
            copy.execute("PRAGMA synchronous = FULL")
            copy.execute("ATTACH ? AS ledger", [f"{ledger.as_uri()}?mode=ro"])
            ours, theirs = (copy.execute(_SCHEMA.format(n)).fetchall() for n in ("main", "ledger"))
            held = "SELECT json_extract(value, '$.token') FROM main.notes WHERE key = ?"
            if ours != theirs or copy.execute(held, [_NOTE]).fetchone() != (token,):
                return False
            with copy:
                copy.execute("BEGIN")
                for table, key in copy.execute(_TABLES).fetchall():
                    _catch_up(copy, table, key)
                copy.execute(f"DELETE FROM main.{_CHANGES}")
    except sqlite3.DatabaseError:
        return False
    return True


def _catch_up(copy: sqlite3.Connection, table: str, key: str) -> None:
    columns = [name for _, name, *_ in copy.execute(f"PRAGMA main.table_info({table})")]
    listed = ", ".join(["rowid", *columns] if key == "rowid" else columns)
    add = f"INSERT OR REPLACE INTO main.{table} ({listed}) SELECT {listed} FROM ledger.{table}"
    changed = f"WHERE {key} IN (SELECT key FROM ledger.{_CHANGES} WHERE name = '{table}')"
    copy.execute(f"DELETE FROM main.{table} {changed}")
    if key == "rowid":
        [(last,)] = copy.execute(f"SELECT coalesce(max(rowid), -1) FROM main.{table}")
        copy.execute(f"{add} WHERE rowid > ?", [last])
    copy.execute(f"{add} {changed}")


def _drop_log(path: Path) -> None:
    """A write-ahead log that a crash left beside the old copy would damage the new one."""
    with suppress(sqlite3.DatabaseError), closing(_open(path)) as copy:
        copy.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for suffix in ("-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, isolation_level=None)
