"""Getting started: demo, init and check."""

from pathlib import Path
from typing import Annotated

import typer

from rsi.cli.common import AsJson, locate, say, say_json, working, workspace_of
from rsi.errors import RsiError, UsageError

app = typer.Typer()


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="By default, a new ./rsi-demo.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A GGUF file or a repository, in place of the usual model.")
    ] = None,
) -> None:
    """Have the embedded model improve a vehicle-routing solver.

    Example: rsi demo
    """
    from rsi.cli.demo import free_folder, run_demo

    if model and locate(context, Path(model)).exists():
        model = str(locate(context, Path(model)).resolve())
    run_demo(context.obj / folder if folder else free_folder(context.obj), model)


@app.command()
def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    template: Annotated[
        str | None, typer.Option(metavar="NAME", help="van-dispatch (the default) or bin-packing.")
    ] = None,
    solver: Annotated[Path | None, typer.Option(help="Your solver: a file or a folder.")] = None,
    tasks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your tasks.py, or a built-in suite's name.")
    ] = None,
    entry: Annotated[
        str | None, typer.Option(metavar="FILE:FUNCTION", help="The function that solves.")
    ] = None,
    command: Annotated[str | None, typer.Option(help="The program that solves.")] = None,
) -> None:
    """Make a workspace, with its solver tagged v0.

    Example: rsi init packing --solver pack.py --tasks tasks.py
    """
    from rsi.loop.create import create
    from rsi.loop.start import from_own, from_template

    with working():
        if not (solver or tasks or entry or command):
            start = from_template(template or "van-dispatch")
        elif solver and tasks and not template:
            found = locate(context, tasks)
            suite = str(found if found.exists() else tasks)
            start = from_own(locate(context, solver), suite, entry, command)
        else:
            raise UsageError("give either --template, or both --solver and --tasks")
        create(context.obj / folder, start)
    where = context.obj / folder
    say(f"Made {where}, with its solver tagged v0. Next: `rsi -C {where} check`, then `run`.")


@app.command()
def check(context: typer.Context, as_json: AsJson = False) -> None:
    """Try the settings, confinement, tasks, solver and proposer.

    Example: rsi check
    """
    from rsi.loop.check import check
    from rsi.report.words import field

    findings = []
    with working() as control:
        for finding in check(workspace_of(context), control):
            findings.append(finding)
            if not as_json:
                mark = "" if finding.state == "ok" else f"{finding.state.upper()}: "
                say(field(finding.part, mark + finding.detail))
    faults = [finding for finding in findings if finding.state == "fault"]
    if as_json:
        say_json({"ok": not faults, "findings": findings})
    if faults:
        raise RsiError(f"{faults[0].part}: {faults[0].detail}")
