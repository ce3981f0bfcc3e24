"""Measuring outside a round: compare and rescore."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from rsi.cli.common import AsJson, say_all, say_json, working, workspace_of

if TYPE_CHECKING:
    from rsi.stats.floor import Noise
    from rsi.stats.total import Total
    from rsi.store.record import Rescore

app = typer.Typer()

PerTask = Annotated[
    int | None,
    typer.Option("--runs", min=1, metavar="N", help="New runs for each task and solver."),
]


@app.command()
def compare(
    context: typer.Context,
    first: Annotated[str, typer.Argument(metavar="A")],
    second: Annotated[str, typer.Argument(metavar="B")],
    per_task: PerTask = None,
    as_json: AsJson = False,
) -> None:
    """Score two solvers on practice instances; one against itself gives the noise floor.

    Each is a generation (v3), a round's candidate (r12) or a folder (solver).

    Example: rsi compare v3 solver
    """
    from rsi.operate.rescore import USUAL_INSTANCES, compare

    with working() as control:
        found = compare(workspace_of(context), control, first, second, per_task)
    match found:
        case [baseline, other] if as_json:
            say_json(asdict(other) | {"baseline": baseline})
        case list():
            _print_table(context, [first, second], found)
        case _ if as_json:
            say_json(asdict(found) | {"floor": found.floor(USUAL_INSTANCES)})
        case _:
            say_all(_noise_lines(found, USUAL_INSTANCES))


def _noise_lines(noise: "Noise", instances: int) -> Iterator[str]:
    from rsi.report.words import field

    yield field("Score", f"{noise.score:.4g} on {noise.instances:,} practice instances")
    repeat = "" if noise.repeat_sd is None else f", and {noise.repeat_sd:.3g} on the same one"
    yield field("Run sd", f"{noise.run_sd:.3g} from one instance to the next{repeat}")
    paired = noise.paired_floor(instances)
    less = f" ({paired:.3g} if the edit leaves each one as hard as it was)" if paired else ""
    yield field(
        "Noise floor",
        f"on {instances} instances, a difference under {noise.floor(instances):.3g} "
        f"may be luck{less}",
    )


@app.command()
def rescore(
    context: typer.Context,
    revisions: Annotated[
        list[str] | None, typer.Argument(metavar="REV", help="By default, v0 and the incumbent.")
    ] = None,
    per_task: PerTask = None,
    as_json: AsJson = False,
) -> None:
    """Score generations side by side on fresh hidden instances, and record it.

    Example: rsi rescore v0 v3 v5
    """
    from rsi.operate.rescore import rescore

    with working() as control:
        rescores = rescore(workspace_of(context), control, revisions or ["v0", "HEAD"], per_task)
    if as_json:
        say_json(rescores)
    else:
        _print_table(context, list(rescores), list(rescores.values()))


def _print_table(
    context: typer.Context, names: list[str], totals: "Sequence[Total | Rescore]"
) -> None:
    from rsi.report.terminal import print_side_by_side
    from rsi.settings.file import read_settings

    unit = read_settings(workspace_of(context).settings).solver.cost_unit
    print_side_by_side(names, totals, unit)
