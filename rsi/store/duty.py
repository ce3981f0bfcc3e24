"""What the daemon remembers across restarts, and shows to `rsi status`."""

from pydantic import AwareDatetime, ValidationError

from rsi.store.files import write_atomically
from rsi.store.record import Entry
from rsi.store.workspace import Workspace

SELF_PAUSE = "the daemon paused itself"
"""How flags/PAUSE begins, unless the operator set it."""


class Duty(Entry):
    timetable: str = ""
    since: AwareDatetime | None = None  # every time that the timetable names up to here is taken
    owed: bool = False  # a round came due, and has not been closed
    round: int | None = None  # its number, once the ledger could be read
    due: AwareDatetime | None = None  # of the next attempt
    started: AwareDatetime | None = None  # of the attempt that is under way
    failures: int = 0  # in a row
    failure: str = ""
    cap_told: str = ""  # the day and the cap that the operator last heard of


def read_duty(workspace: Workspace) -> Duty | None:
    """None where no daemon has run. Nothing in the file is worth refusing to start for."""
    try:
        return Duty.model_validate_json((workspace.vault / "daemon.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def write_duty(workspace: Workspace, duty: Duty) -> None:
    write_atomically(workspace.vault / "daemon.json", duty.model_dump_json())
