"""The entry point: its commands, and the one line that a failure ends in."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rsi.cli import (
    begin,
    cluster,
    daemon,
    experiment,
    files,
    hands,
    measure,
    power,
    read,
    report,
    rounds,
)
from rsi.errors import RsiError, Stopped
from rsi.text import one_line

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
_GROUPS = begin, rounds, daemon, read, report, hands, measure, power, files, experiment, cluster
for commands in _GROUPS:
    app.add_typer(commands.app)


def _say_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"rsi {version('rsi-daemon')}")
        raise typer.Exit


@app.callback()
def rsi(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Option("-C", metavar="DIR", help="Work in the workspace at DIR.")
    ] = Path(),
    _version: Annotated[
        bool, typer.Option("--version", callback=_say_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Improve a solver unattended, and keep only what can be shown to be better.

    Example: rsi demo
    """
    context.obj = folder


def main() -> None:
    try:
        app(prog_name="rsi")
    except Stopped:
        _fail("stopped before the work was done; run it again", 1)
    except RsiError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}; check permissions and the free disk space", 1)


def _fail(message: str, status: int) -> None:
    print(f"rsi: {one_line(message, 2000)}", file=sys.stderr)
    sys.exit(status)
