"""Getting started: demo, init and check."""

import textwrap
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rsi.cli.common import AsJson, locate, say, say_json, working, workspace_of
from rsi.errors import RsiError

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
    seconds: Annotated[int, typer.Option(min=10, max=86_400, help="The length of a round.")] = 75,
) -> None:
    """Have the embedded model improve a vehicle-routing solver.

    Example: rsi demo
    """
    from rsi.cli.demo import free_folder, run_demo

    if model and locate(context, Path(model)).exists():
        model = str(locate(context, Path(model)).resolve())
    run_demo(context.obj / folder if folder else free_folder(context.obj), model, seconds)


class _ListsTemplates(TyperCommand):
    """The registry is loaded only when this command's help is shown."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from rsi.init.start import TEMPLATE_NAMES

        with formatter.section("Templates"):
            names = textwrap.fill(", ".join(TEMPLATE_NAMES), 76, break_on_hyphens=False)
            formatter.write_text(f"\b\n{names}")


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


Text = str | None
Place = Path | None
Places = list[Path] | None


@app.command(cls=_ListsTemplates)
def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    template: Annotated[
        Text, _option("NAME", "One of those below; van-dispatch by default.")
    ] = None,
    solver: Annotated[Place, _option("PATH", "What to improve: code, a folder, a prompt.")] = None,
    entry: Annotated[Text, _option("FILE:FUNCTION", "The function that solves.")] = None,
    command: Annotated[Text, _option("LINE", "The program that solves or measures.")] = None,
    build: Annotated[Text, _option("LINE", "What compiles the solver.")] = None,
    tasks: Annotated[Place, _option("FILE", "Your tasks.py, or a built-in suite's name.")] = None,
    maximize: Annotated[Text, _option("NAME", "A metric that --command prints, to raise.")] = None,
    minimize: Annotated[Text, _option("NAME", "A metric that --command prints, to lower.")] = None,
    failure_score: Annotated[float | None, _option("NUMBER", "The score of a crash.")] = None,
    evaluator: Annotated[Places, _option("PATH", "Fixed files that it needs. Repeatable.")] = None,
    extract: Annotated[Text, _option("REGEX", "Finds the metric, or the graded part.")] = None,
    data: Annotated[Place, _option("FILE", "Examples, as CSV or JSON Lines.")] = None,
    input: Annotated[list[str] | None, _option("COLUMN", "For the solver. Repeatable.")] = None,
    expected: Annotated[Text, _option("COLUMN", "The right answer.")] = None,
    grading: Annotated[Text, _option("RULE", "exact (default), numeric, regex or FILE.py.")] = None,
    openevolve: Annotated[Place, _option("DIR", "An OpenEvolve project's folder.")] = None,
    statement: Annotated[Text, _option("TEXT", "What the proposer should know.")] = None,
    model: Annotated[Text, _option("NAME", "The model that the solver calls, or local.")] = None,
    base_url: Annotated[Text, _option("URL", "That model's OpenAI-compatible server.")] = None,
    python: Annotated[Place, _option("PATH", "The solver's own interpreter.")] = None,
    read: Annotated[Places, _option("PATH", "More that a run may read. Repeatable.")] = None,
    device: Annotated[Places, _option("PATH", "A device that it may use. Repeatable.")] = None,
    timeout: Annotated[float | None, _option("SECONDS", "How long a run may take.")] = None,
) -> None:
    """Make a workspace, with its solver tagged v0.

    \b
    Example: rsi init packing --solver pack.py --tasks tasks.py
      rsi init triage --solver prompt.md --data tickets.csv
      rsi init tuning --solver train.py --command 'python train.py' --maximize auc
      rsi init circles --openevolve circle_packing
    """
    given = {name: value for name, value in locals().items() if name not in ("context", "folder")}
    from rsi.cli.init import Options, start_of
    from rsi.init.create import create

    where = context.obj / folder
    with working():
        create(where, start_of(Options(**given), context.obj, partial(locate, context)))
    say(f"Made {where}, with its solver tagged v0. Next: `rsi -C {where} check`, then `run`.")


@app.command()
def check(context: typer.Context, as_json: AsJson = False) -> None:
    """Try the settings, confinement, tasks, solver and proposer.

    Example: rsi check
    """
    from rsi.check.check import check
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
