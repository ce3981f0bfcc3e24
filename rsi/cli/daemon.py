"""Rounds on the schedule: daemon, service and notify."""

import os
from pathlib import Path
from typing import Annotated

import typer

from rsi.cli.common import say_all, workspace_of
from rsi.errors import UsageError

app = typer.Typer()
service = typer.Typer(
    no_args_is_help=True, help="Run the daemon under systemd.\n\nExample: rsi service install"
)
app.add_typer(service, name="service")


@app.command()
def daemon(context: typer.Context) -> None:
    """Play rounds on the schedule in rsi.toml, until a signal says to stop.

    Example: rsi daemon
    """
    from rsi.loop.control import Control

    with Control().obeying_signals() as control:
        from rsi.daemon.daemon import serve
        from rsi.report.logs import logging_unattended

        with logging_unattended():
            serve(workspace_of(context), control)


@service.command()
def install(
    context: typer.Context,
    system: Annotated[
        bool | None,
        typer.Option("--system/--user", help="Which unit; by default, the system one for root."),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--dir", metavar="DIR", help="Write it here, not where systemd looks."),
    ] = None,
    credentials: Annotated[
        list[str] | None,
        typer.Option("--credential", metavar="VARIABLE=FILE", help="A key, from a file."),
    ] = None,
) -> None:
    """Write this workspace's unit, and print the commands that start it.

    Example: rsi service install --user
    """
    from rsi.daemon.unit import install, instructions, unit_for

    system = os.geteuid() == 0 if system is None else system
    unit = unit_for(workspace_of(context), system=system, credentials=credentials or [])
    say_all(instructions(unit, install(unit, context.obj / folder if folder else unit.home)))


@app.command()
def notify(context: typer.Context) -> None:
    """Send a test message to every address that the daemon would notify.

    Those are [notify] urls in rsi.toml, and any in the variable RSI_NOTIFY_URLS.

    Example: rsi notify
    """
    from rsi.daemon.notify import addresses, send
    from rsi.settings.file import read_settings
    from rsi.settings.notify import URLS_ENV

    workspace = workspace_of(context)
    settings = read_settings(workspace.settings).notify
    if not addresses(settings):
        raise UsageError(f"there is nobody to tell; set [notify] urls, or export {URLS_ENV}")
    send(settings, f"rsi, {workspace.root.name}: a test", "The daemon's messages will arrive here.")
    say_all(f"Sent to {name}" for name in addresses(settings))
