"""`rsi power`: what the gate can detect, and what other settings would change."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from rsi.cli.common import AsJson, say, say_json, working, workspace_of
from rsi.errors import UsageError
from rsi.text import counted, signed

if TYPE_CHECKING:
    from rsi.operate.power import Outlook, Replay
    from rsi.store.record import CostUnit

app = typer.Typer()

_MOST_GAINS = 50
_LARGEST_GAIN = 1e50


@app.command()
def power(
    context: typer.Context,
    gains: Annotated[
        list[float] | None,
        typer.Option("--gain", metavar="X", help="A true gain to try; may be repeated."),
    ] = None,
    rule: Annotated[
        str | None, typer.Option(metavar="NAME", help="sequential or two-look.")
    ] = None,
    second_look: Annotated[
        bool | None, typer.Option("--second-look/--no-second-look", help="Turn it on or off.")
    ] = None,
    false_keep: Annotated[
        float | None, typer.Option(metavar="RATE", help="How often no gain may be kept.")
    ] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="X", help="The loss that a cheaper keep rules out.")
    ] = None,
    max_usd_per_task: Annotated[
        float | None, typer.Option(metavar="USD", help="The ceiling on a run's mean cost.")
    ] = None,
    batch: Annotated[
        int | None, typer.Option(metavar="N", help="The fewest runs between two looks.")
    ] = None,
    most: Annotated[
        int, typer.Option("-n", min=1, max=1000, metavar="N", help="Replay the last N gates.")
    ] = 20,
    as_json: AsJson = False,
) -> None:
    """Give the chance of a keep, and its runs and cost, at each true gain.

    Any [gate] setting given here replaces the one in rsi.toml, and past rounds are replayed under
    it. No setting or verdict is changed.

    Example: rsi power --false-keep 0.05
    """
    from rsi.operate.power import outlook

    gains = gains or []
    if len(gains) > _MOST_GAINS or not all(math.fabs(gain) < _LARGEST_GAIN for gain in gains):
        raise UsageError(f"--gain takes a finite number, up to {_MOST_GAINS} times")
    given = {
        "name": rule,
        "second_look": second_look,
        "false_keep": false_keep,
        "margin": margin,
        "max_usd_per_task": max_usd_per_task,
        "batch": batch,
    }
    changes = {field: value for field, value in given.items() if value is not None}
    with working() as control:
        found = outlook(workspace_of(context), control, changes, gains, most)
    if as_json:
        say_json(found)
        return
    _print_forecast(found)
    if found.replays:
        _print_replays(found.replays, found.cost_unit)
    elif changes:
        say("", "No round has reached the gate on today's tasks and limits, so none is replayed.")


def _print_forecast(found: "Outlook") -> None:
    from rsi.report.terminal import print_table
    from rsi.report.words import cost, field

    rule = found.rule
    second = "" if rule.second_look else ", no second look"
    paired = "" if found.paired_sd is None else f"; paired differences, sd {found.paired_sd:.3g}"
    say(
        field(
            "Gate",
            f"{rule.name}, false_keep {rule.false_keep:g}{second}, "
            f"within {counted(found.budget, 'run')}",
        ),
        field(
            "Noise",
            f"run sd {found.run_sd:.3g} over {counted(found.pool, 'run')} of "
            f"{found.generation}{paired}",
        ),
        "",
    )
    print_table(
        ["true gain", "kept", "waits", "runs", "cost"],
        [
            [
                signed(row.gain),
                *(f"{row.kept:.0%}", f"{row.undecided:.0%}", f"{row.runs:.0f}"),
                cost(row.cost, found.cost_unit),
            ]
            for row in found.gains
        ],
    )
    trials = min(row.trials for row in found.gains)
    say(
        "",
        f"Simulated with normal noise; chances are good to {100 / math.sqrt(trials):.0f} points.",
    )


def _print_replays(replays: Sequence["Replay"], unit: "CostUnit") -> None:
    from rsi.report.terminal import print_table
    from rsi.report.words import cost, field

    say("")
    print_table(
        ["round", "was", "runs", "would be", "runs", "cost"],
        [
            [
                *(f"r{row.round}", row.was, str(row.runs_was)),
                row.now if row.exact else f"{row.now} ({row.chance:.0%})",
                *(f"{row.runs:.0f}", cost(row.cost, unit)),
            ]
            for row in replays
        ],
    )
    changed = ", ".join(f"r{row.round}" for row in replays if row.now != row.was)
    now, was = sum(row.cost for row in replays), sum(row.cost_was for row in replays)
    say("", field("Would change", changed or "no verdict"))
    say(field("Would cost", f"{cost(now, unit)}, against {cost(was, unit)}"))
    if not all(row.exact for row in replays):
        say("A chance means that the stored runs were too few, and the rest were simulated.")
