"""`rsi report`: the record as one HTML file that needs no network."""

from html import escape
from pathlib import Path

from rsi.report.digest import digest
from rsi.store.files import write_atomically
from rsi.store.ledger import Ledger
from rsi.store.workspace import Workspace


def write_report(workspace: Workspace, output: Path | None = None) -> Path:
    """It only reads the ledger, so it never waits for a round."""
    with Ledger(workspace) as ledger:
        record = ledger.record()
    output = output or workspace.record.with_name("report.html")
    page = (
        f"<!doctype html><meta charset=utf-8><title>rsi</title><pre>{escape(digest(record))}</pre>"
    )
    write_atomically(output, page)
    return output
