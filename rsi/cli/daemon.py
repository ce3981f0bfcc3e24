"""Rounds on the schedule: daemon and service."""

import typer

app = typer.Typer()
