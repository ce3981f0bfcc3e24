"""One turn at writing to a workspace."""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from rsi.loop.control import Control
from rsi.store.ledger import Ledger, require_ledger
from rsi.store.lock import sole_writer, writer
from rsi.store.publish import publish
from rsi.store.workspace import Workspace

log = structlog.get_logger()


@contextmanager
def locked(workspace: Workspace, control: Control) -> Iterator[None]:
    if process := writer(workspace.vault):
        log.info(f"Waiting for the current round to end (process {process})")
    with sole_writer(workspace.vault, control.idle):
        yield


@contextmanager
def writing(workspace: Workspace, control: Control) -> Iterator[Ledger]:
    """Wait for the lock, and finish whatever the last writer left half published."""
    require_ledger(workspace)
    workspace.make_private_folders()
    with locked(workspace, control), Ledger(workspace, writable=True) as ledger:
        publish(workspace, ledger)
        yield ledger
