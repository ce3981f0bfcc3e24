"""The record at a glance: digest and report. Neither waits for a round."""

from pathlib import Path
from typing import Annotated

import typer

from rsi.cli.common import AsJson, locate, say, say_json, working, workspace_of

app = typer.Typer()


@app.command()
def digest(
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="A copy of generations.json; no workspace is needed."
        ),
    ] = None,
    for_proposer: Annotated[
        bool, typer.Option("--for-proposer", help="Print the version that the proposer is given.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Sum up the record on one screen of Markdown.

    Example: rsi digest
    """
    from rsi.report.digest import digest
    from rsi.report.overview import overview
    from rsi.store.record_file import read_record

    record = read_record(locate(context, file) if file else workspace_of(context).record)
    text = digest(record, for_proposer=for_proposer)
    if as_json:
        say_json({"markdown": text, **({} if for_proposer else dict(overview(record)))})
    else:
        say(text.rstrip())


@app.command()
def report(
    context: typer.Context,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="In place of results/report.html."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the record as one HTML file that needs no network.

    Example: rsi report --output ~/progress.html
    """
    from rsi.loop.pictures import take_pictures_if_idle
    from rsi.report.page import write_report

    workspace = workspace_of(context)
    with working() as control:
        take_pictures_if_idle(workspace, control)
    path = write_report(workspace, output and context.obj / output)
    if as_json:
        say_json({"report": path})
    else:
        say(str(path))
