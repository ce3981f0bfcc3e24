"""What every command shares. Commands import the rest of rsi only when they are called."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rsi.store.workspace import Workspace
from rsi.text import printable

if TYPE_CHECKING:
    from rsi.loop.control import Control

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def workspace_of(context: typer.Context) -> Workspace:
    return Workspace.find(context.obj)


def locate(context: typer.Context, path: Path) -> Path:
    """As in git, a relative path starts at the folder given to -C, unless it is only found here."""
    there: Path = context.obj / path
    return path if path.exists() and not there.exists() else there


@contextmanager
def working() -> Iterator["Control"]:
    """For a command that runs task code, whose own prints must stay out of our output."""
    from rsi.loop.control import Control
    from rsi.report.logs import log_plainly

    log_plainly()
    with Control().obeying_signals() as control, redirect_stdout(sys.stderr):
        yield control


def say(*lines: str) -> None:
    say_all(lines)


def say_all(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.__stdout__, flush=True)


def say_json(value: object) -> None:
    say(as_json_text(value))


def as_json_text(value: object) -> str:
    from pydantic_core import to_jsonable_python

    return json.dumps(to_jsonable_python(value))
