"""`rsi status`: where a workspace stands, and what needs the operator."""

from collections.abc import Iterator

from rsi.errors import UsageError
from rsi.report import words
from rsi.settings.file import read_settings
from rsi.store.flags import Flag, Flags, waiting_steers
from rsi.store.ledger import Ledger
from rsi.store.lock import writer
from rsi.store.record import Entry, Generation, Rescore, Resolution, Round
from rsi.store.revisions import read_folder
from rsi.store.workspace import Workspace
from rsi.text import counted, one_line


class Status(Entry):
    incumbent: str
    generation: Generation
    total: Rescore | None
    resolution: Resolution | None
    last_round: Round | None
    open_round: int | None
    writer: str | None  # the id of the process that is at work
    usd: float
    flags: dict[Flag, str]  # each with the reason that its file gives
    steers: tuple[str, ...]  # not yet given to the proposer
    solver_edited: bool
    faults: tuple[str, ...]  # each stops the next round


def read_status(workspace: Workspace) -> Status:
    flags = Flags(workspace)
    with Ledger(workspace) as ledger, ledger.database.transaction():
        record, opened = ledger.record(last_rounds=1), ledger.rounds.open()
        clean = {ledger.database.note("checked out"), record.generations[-1].tree}
    return Status(
        incumbent=record.incumbent,
        generation=record.generations[-1],
        total=record.total,
        resolution=record.resolution,
        last_round=record.rounds[-1] if record.rounds else None,
        open_round=opened.number if opened else None,
        writer=writer(workspace.vault),
        usd=record.usd,
        flags={flag: one_line(flags.why(flag), 500) for flag in flags.on()},
        steers=tuple(waiting_steers(workspace).values()),
        solver_edited=_tree_of(workspace) not in clean,
        faults=(*flags.misspelt(), *_settings_faults(workspace)),
    )


def status_lines(status: Status) -> Iterator[str]:
    yield words.field("Incumbent", f"{status.incumbent}: {words.kept_for(status.generation)}")
    if status.total:
        yield words.field("Total gain", words.rescored(status.total))
    elif status.generation.parent:
        yield words.field(
            "Total gain", f"not measured; `rsi rescore v0 {status.incumbent}` does it"
        )
    if last := status.last_round:
        yield words.field(f"Round {last.number}", words.verdict(last))
    yield words.field("Now", _activity(status))
    if status.resolution:
        yield words.field("Gate", words.detects(status.resolution))
    yield words.field("Spent", f"${status.usd:.2f}")
    for flag, why in status.flags.items():
        yield words.field("Flag", f"{flag}: {why}" if why else flag)
    if status.steers:
        yield words.field("Steer", f"{counted(len(status.steers), 'message')} for the next brief")
    if status.solver_edited:
        yield words.field(
            "solver/",
            f"holds your edits, and rounds run {status.incumbent} without them; "
            "`rsi submit` them, or drop them with `git restore solver`",
        )
    for fault in status.faults:
        yield words.field("Fault", fault)


def _activity(status: Status) -> str:
    if status.writer:
        work = f"round {status.open_round} is under way" if status.open_round else "busy"
        return f"{work} (process {status.writer})"
    if status.open_round:
        return f"round {status.open_round} was interrupted; `rsi run` resumes it"
    return "idle" if status.last_round else "no round yet; try `rsi check`, then `rsi run`"


def _tree_of(workspace: Workspace) -> str:
    try:
        return read_folder(workspace.solver).id
    except UsageError:
        return ""


def _settings_faults(workspace: Workspace) -> list[str]:
    try:
        read_settings(workspace.settings)
    except UsageError as fault:
        return [str(fault)]
    return []
