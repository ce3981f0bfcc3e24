"""The record at a glance: digest and report."""

import typer

app = typer.Typer()
