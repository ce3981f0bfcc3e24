"""`rsi status`: where a workspace stands, and what needs the operator."""

from collections.abc import Iterator

from rsi.report import findings, words
from rsi.report.health import Health, read_health
from rsi.report.stall import Stall, stall
from rsi.store.checkout import checked_out, clean_trees
from rsi.store.flags import HALTS, Flag, Flags, waiting_steers
from rsi.store.ledger import Ledger
from rsi.store.lock import writer
from rsi.store.record import Generation, Rescore, Resolution, Round
from rsi.store.workspace import Workspace
from rsi.text import counted, one_line

_ROUNDS_READ = 50  # enough to tell why the loop has stalled


class Status(Health):
    incumbent: str
    generation: Generation
    total: Rescore | None
    resolution: Resolution | None
    last_round: Round | None
    stall: Stall | None
    open_round: int | None
    writer: str | None  # the id of the process that is at work
    usd: float
    flags: dict[Flag, str]  # each with the reason that its file gives
    steers: tuple[str, ...]  # not yet given to the proposer
    solver_edited: bool


def read_status(workspace: Workspace) -> Status:
    flags = Flags(workspace)
    with Ledger(workspace) as ledger, ledger.database.transaction():
        record, opened = ledger.record(last_rounds=_ROUNDS_READ), ledger.rounds.open()
        health = read_health(workspace, ledger)
        clean = clean_trees(ledger)
    found = checked_out(workspace)
    return Status(
        incumbent=record.incumbent,
        generation=record.generations[-1],
        total=record.total,
        resolution=record.resolution,
        last_round=record.rounds[-1] if record.rounds else None,
        stall=stall(record),
        open_round=opened.number if opened else None,
        writer=writer(workspace.vault),
        usd=record.usd,
        flags={flag: one_line(flags.why(flag), 500) for flag in flags.on()},
        steers=tuple(waiting_steers(workspace).values()),
        solver_edited=found is None or found.id not in clean,
        **dict(health),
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
    if status.stall:
        yield words.field("Stalled", f"{findings.stalled(status.stall)} {status.stall.advice}.")
    yield words.field("Now", _activity(status))
    if status.daemon:
        halted = status.faults or status.flags.keys() & HALTS
        due = status.next_round
        plan = f"; the next round is at {words.when(due)}" if due and not halted else ""
        yield words.field("Daemon", f"process {status.daemon}{plan}")
    if status.resolution:
        yield words.field("Gate", words.detects(status.resolution))
    yield words.field("Spent", words.usd(status.usd))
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
    if status.daemon and status.failure:
        yield words.field("Failing", status.failure)


def _activity(status: Status) -> str:
    if status.writer:
        work = f"round {status.open_round} is under way" if status.open_round else "busy"
        return f"{work} (process {status.writer})"
    if status.open_round:
        who = "the daemon" if status.daemon else "`rsi run`"
        return f"round {status.open_round} was interrupted; {who} resumes it"
    if status.last_round or status.daemon:
        return "idle"
    return "no round yet; try `rsi check`, then `rsi run`"
