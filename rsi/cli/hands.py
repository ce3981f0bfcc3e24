"""The operator's hands: flags, steer, revert and restore."""

from typing import Annotated, Literal

import typer

from rsi.cli.common import say, working, workspace_of
from rsi.errors import UsageError
from rsi.store.flags import Flag, Flags, leave_steer

app = typer.Typer()


@app.command()
def pause(context: typer.Context) -> None:
    """Finish this round and start no other.

    Example: rsi pause
    """
    Flags(workspace_of(context)).set(Flag.PAUSE)
    say("PAUSE is on: a round under way will finish, and no other starts until `rsi resume`")


@app.command()
def resume(context: typer.Context) -> None:
    """Clear PAUSE and STOP.

    Example: rsi resume
    """
    flags = Flags(workspace_of(context))
    flags.clear(Flag.PAUSE)
    flags.clear(Flag.STOP)
    flags.checked()
    say("PAUSE and STOP are off")


@app.command()
def flag(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help=", ".join(Flag))],
    state: Annotated[Literal["on", "off"], typer.Argument(metavar="on|off")],
) -> None:
    """Switch a flag. It is the same as making or removing flags/NAME.

    Example: rsi flag NO_KEEP on
    """
    flags, spelt = Flags(workspace_of(context)), name.upper().replace("-", "_")
    if spelt not in Flag.__members__:
        raise UsageError(f"there is no flag {name!r}; the nearest is {Flag.nearest(name)}")
    if state == "on":
        flags.set(Flag(spelt))
    else:
        flags.clear(Flag(spelt))
    say(f"{spelt} is {state}")


@app.command()
def steer(context: typer.Context, text: str) -> None:
    """Leave a message for the proposer's next brief.

    Example: rsi steer "Look at how routes end, not how they start"
    """
    leave_steer(workspace_of(context), text)
    say("The proposer will read this in its next brief")


@app.command()
def revert(context: typer.Context, revision: Annotated[str, typer.Argument(metavar="REV")]) -> None:
    """Make a new generation with an old one's files.

    Example: rsi revert v2
    """
    from rsi.operate.hands import revert
    from rsi.report.words import verdict

    with working() as control:
        say(verdict(revert(workspace_of(context), control, revision)))


@app.command()
def restore(context: typer.Context) -> None:
    """Bring back a lost or damaged ledger and hidden seed from their snapshot.

    Example: rsi restore
    """
    from rsi.operate.hands import restore

    with working() as control:
        aside = restore(workspace_of(context), control)
    say("Restored the ledger and the hidden seed, as of the last round's end")
    say("Flags and waiting steers are not in the snapshot; set again any that were lost")
    if aside:
        say(f"What was left of the old ledger is in {aside}")
