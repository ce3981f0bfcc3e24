"""Setting up a Dask cluster."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from rsi.cli.common import say, workspace_of

app = typer.Typer()
cluster = typer.Typer(
    no_args_is_help=True,
    help="Set up a Dask cluster to make the runs.\n\nExample: rsi cluster certificates",
)
app.add_typer(cluster, name="cluster")


@cluster.command()
def certificates(
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Option("--dir", metavar="DIR", help="Write them here, not in the workspace."),
    ] = None,
) -> None:
    """Make a cluster's TLS certificates, and print the commands that start it.

    Example: rsi cluster certificates
    """
    from rsi.cluster import require_extra
    from rsi.settings.file import read_settings

    require_extra()
    from rsi.cluster.certificates import dask_options, make_certificates

    elsewhere = folder is not None
    folder = folder or read_settings(workspace_of(context).settings).cluster.certificates
    folder = (context.obj / folder).resolve()
    make_certificates(folder)
    options = shlex.join(dask_options(folder))
    say(
        f"Made {folder}. Whoever can read it can run any code on the cluster.",
        "Copy it to each machine, and with the scheduler's name or address as HOST, run:",
        f"  dask scheduler --host tls://HOST:8786 {options}",
        f"  dask worker tls://HOST:8786 {options}",
        'Then set scheduler = "tls://HOST:8786" under [cluster] in rsi.toml'
        + (f", and certificates = {json.dumps(str(folder))}." if elsewhere else "."),
    )
