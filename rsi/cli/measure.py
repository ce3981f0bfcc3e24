"""Measuring outside a round: compare, rescore and power."""

from typing import Annotated

import typer

from rsi.cli.common import AsJson, say_json, working, workspace_of

app = typer.Typer()

PerTask = Annotated[
    int | None,
    typer.Option("--runs", min=1, metavar="N", help="New runs for each task and solver."),
]


@app.command()
def compare(
    context: typer.Context,
    first: Annotated[str, typer.Argument(metavar="A")],
    second: Annotated[str, typer.Argument(metavar="B")],
    per_task: PerTask = None,
    as_json: AsJson = False,
) -> None:
    """Score two solvers on practice instances; one against itself gives the noise floor.

    Each is a generation (v3), a round's candidate (r12) or a folder (solver).

    Example: rsi compare v3 solver
    """
    from rsi.loop.rescore import compare
    from rsi.report.terminal import print_side_by_side

    with working() as control:
        totals = compare(workspace_of(context), control, first, second, per_task)
    if as_json:
        say_json(totals)
    else:
        print_side_by_side([first, second], totals)


@app.command()
def rescore(
    context: typer.Context,
    revisions: Annotated[list[str], typer.Argument(metavar="REV...")],
    per_task: PerTask = None,
    as_json: AsJson = False,
) -> None:
    """Score generations side by side on fresh hidden instances, and record it.

    Example: rsi rescore v0 v3 v5
    """
    from rsi.loop.rescore import rescore
    from rsi.report.terminal import print_side_by_side

    with working() as control:
        rescores = rescore(workspace_of(context), control, revisions, per_task)
    if as_json:
        say_json(rescores)
    else:
        print_side_by_side(list(rescores), list(rescores.values()))
