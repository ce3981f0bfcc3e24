"""Reading the record: status, log and show. None of them waits for a round."""

from typing import Annotated

import typer

from rsi.cli.common import AsJson, as_json_text, say, say_all, say_json, workspace_of

app = typer.Typer()


@app.command()
def status(
    context: typer.Context,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if the loop is unhealthy or overdue.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say where the workspace stands, and what needs you.

    Example: rsi status
    """
    from rsi.report.status import read_status, status_lines

    found = read_status(workspace_of(context))
    if as_json:
        say_json(found)
    elif check:
        say_all(found.problems or ["healthy"])
    else:
        say_all(status_lines(found))
    if check and found.problems:
        raise typer.Exit(1)


@app.command()
def log(
    context: typer.Context,
    most: Annotated[
        int | None, typer.Option("-n", min=1, metavar="N", help="Only the last N rounds.")
    ] = None,
    oneline: Annotated[bool, typer.Option("--oneline", help="One line for each round.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the rounds and their verdicts, newest first.

    Example: rsi log -n 5
    """
    from rsi.report.history import log_lines, oneline_lines
    from rsi.report.terminal import print_history
    from rsi.store.ledger import Ledger

    # Each round becomes text as it is read, and none is printed while the ledger is open.
    with Ledger(workspace_of(context)) as ledger, ledger.database.transaction():
        rounds = ledger.rounds.newest_first(most or -1)
        cut_short = most and sum(ledger.rounds.outcomes().values()) >= most
        first = None if cut_short else ledger.generations.get("v0")
        lines = oneline_lines if oneline else log_lines
        texts = list(map(as_json_text, rounds) if as_json else lines(rounds, first))
    if as_json:
        say(f"[{', '.join(texts)}]")
    else:
        print_history(texts)


@app.command()
def show(
    context: typer.Context,
    revision: Annotated[
        str, typer.Argument(metavar="[REV]", help="A generation (v3) or a round (r12).")
    ] = "HEAD",
    as_json: AsJson = False,
) -> None:
    """Show a generation or a round: its evidence, proposals and diff.

    Example: rsi show v1
    """
    from rsi.report.history import look_up, show_lines
    from rsi.report.terminal import print_diff, print_history
    from rsi.store.ledger import Ledger

    with Ledger(workspace_of(context)) as ledger:
        shown = look_up(ledger, revision)
    if as_json:
        say_json(shown)
        return
    print_history(show_lines(shown))
    if shown.diff:
        say("")
        print_diff(shown.diff)
