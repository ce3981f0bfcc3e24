"""Rounds now: run and submit."""

import itertools
import math
import re
import time
from typing import TYPE_CHECKING, Annotated

import typer

from rsi.cli.common import say, working, workspace_of
from rsi.errors import RsiError, Stopped, UsageError

if TYPE_CHECKING:
    from rsi.store.record import Round

app = typer.Typer()

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = re.compile(r"(\d+(?:\.\d+)?)\s*([smhd])\s*")


@app.command()
def run(
    context: typer.Context,
    rounds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many rounds; by default, one.")
    ] = None,
    duration: Annotated[
        str | None,
        typer.Option("--for", metavar="TIME", help="Start rounds for this long: 90m, 8h, 2d."),
    ] = None,
) -> None:
    """Play rounds now, starting with one that was interrupted.

    Example: rsi run --for 8h
    """
    from rsi.loop.conduct import next_round

    workspace = workspace_of(context)
    end = time.monotonic() + (_seconds(duration) if duration else math.inf)
    with working() as control:
        for _ in range(rounds or 1) if rounds or not duration else itertools.count():
            try:
                round = next_round(workspace, control)
            except Stopped:
                return
            if round is None:
                return
            _announce(round)
            if time.monotonic() >= end or (round.cap and not round.proposals):
                return


@app.command()
def submit(
    context: typer.Context,
    message: Annotated[
        str, typer.Option("--message", "-m", help="One line about the edit.")
    ] = "The operator's edit",
) -> None:
    """Put your own edit of solver/ through ready_guard and the gate.

    Example: rsi submit -m "Try the farthest customer first"
    """
    from rsi.operate.hands import submit

    with working() as control:
        try:
            _announce(submit(workspace_of(context), control, message))
        except Stopped:
            return


def _announce(round: "Round") -> None:
    from rsi.report.words import verdict

    if round.outcome == "failed":
        raise RsiError(round.reason)
    say(verdict(round))


def _seconds(duration: str) -> float:
    text = duration.strip().lower()
    if not text or _PART.sub("", text):
        raise UsageError(
            f"--for {duration!r} is not a length of time; write it as 90m, 8h or 1h30m"
        )
    return sum(float(amount) * _SECONDS[unit] for amount, unit in _PART.findall(text))
