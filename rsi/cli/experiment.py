"""Pre-registered experiments."""

import typer

app = typer.Typer()
