"""Whether the loop is doing what its settings say, as `rsi status --check` judges it."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from rsi.errors import UsageError
from rsi.report import words
from rsi.settings.file import Settings, read_settings
from rsi.store.duty import SELF_PAUSE, Duty, read_duty
from rsi.store.flags import HALTS, Flag, Flags
from rsi.store.ledger import Ledger
from rsi.store.lock import daemon, writer
from rsi.store.record import Entry, Round
from rsi.store.workspace import Workspace
from rsi.text import counted, one_line

GRACE = timedelta(minutes=30)


class Health(Entry):
    daemon: str | None  # the id of its process
    next_round: datetime | None  # None unless a daemon is waiting for it
    failure: str  # why the daemon is backing off, if it is
    faults: tuple[str, ...]  # each stops the next round
    problems: tuple[str, ...]  # the faults, and all else that needs the operator


def read_health(workspace: Workspace, ledger: Ledger, now: datetime | None = None) -> Health:
    last = ledger.rounds.last()
    since = last.started if last else ledger.generations.incumbent().at
    duty, process = read_duty(workspace), daemon(workspace.vault)
    faults, late = Flags(workspace).misspelt(), None
    try:
        settings = read_settings(workspace.settings)
        late = _lateness(workspace, settings, duty or Duty(), since, now or datetime.now(UTC))
    except UsageError as fault:
        faults.append(str(fault))
    problems = [*faults, *_failures(workspace, duty or Duty(), last)]
    if duty and not process:
        problems.append("the daemon is not running; start its unit, or `rsi daemon`")
    return Health(
        daemon=process,
        next_round=duty.due if duty and process and not duty.started else None,
        failure=duty.failure if duty else "",
        faults=tuple(faults),
        problems=(*problems, late) if late else tuple(problems),
    )


def _failures(workspace: Workspace, duty: Duty, last: Round | None) -> Iterator[str]:
    if (why := Flags(workspace).why(Flag.PAUSE)).startswith(SELF_PAUSE):
        yield one_line(why, 1000)
    elif duty.failures:
        yield f"{counted(duty.failures, 'failure')} in a row: {duty.failure}"
    elif last and last.outcome == "failed":
        yield f"round {last.number} failed: {last.reason}"


def _lateness(
    workspace: Workspace, settings: Settings, duty: Duty, since: datetime, now: datetime
) -> str | None:
    if duty.started:
        limit_s = 60 * settings.budget.minutes_per_round + GRACE.total_seconds()
        if (now - duty.started).total_seconds() > limit_s:
            return f"overdue: the round begun at {words.when(duty.started)} has not ended"
        return None
    due = duty.due or settings.schedule.next_after(since)
    if now < due + GRACE or writer(workspace.vault):
        return None
    halts = [flag for flag in HALTS if flag in Flags(workspace)]
    why = f", and flags/{halts[0]} is on; `rsi resume` clears it" if halts else ""
    return f"overdue: a round was due at {words.when(due)}{why}"
