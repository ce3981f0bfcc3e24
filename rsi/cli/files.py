"""Real files: solve and grade."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rsi.cli.common import AsJson, locate, say, say_json, working, workspace_of
from rsi.errors import RsiError
from rsi.text import counted

if TYPE_CHECKING:
    from rsi.operate.solve import Marked

app = typer.Typer()

InstanceFile = Annotated[Path, typer.Argument(metavar="FILE", help="One instance or several.")]
TaskName = Annotated[
    str | None, typer.Option("--task", metavar="NAME", help="Needed where there are several.")
]


@app.command()
def solve(
    context: typer.Context,
    file: InstanceFile,
    task: TaskName = None,
    revision: Annotated[
        str, typer.Option("--solver", metavar="REV", help="Another solver than the incumbent.")
    ] = "HEAD",
    as_json: AsJson = False,
) -> None:
    """Use the incumbent on the instances in a file.

    Example: rsi solve A-n32-k5.vrp --json > answers.jsonl
    """
    from rsi.loop.setup import Setup
    from rsi.operate.solve import pick_task, solve
    from rsi.store.ledger import Ledger
    from rsi.store.revisions import find_solver

    workspace = workspace_of(context)
    with Ledger(workspace) as ledger:
        tree = find_solver(workspace, ledger, revision)
    failures = []
    with working() as control:
        setup = Setup.load(workspace)
        for marked in solve(
            setup, control, tree, pick_task(setup.suite, task), locate(context, file)
        ):
            _print(marked, as_json, with_answer=True)
            if not marked.appraisal.valid:
                failures.append(marked.appraisal.reason)
    if failures:
        raise RsiError(f"the solver failed on {counted(len(failures), 'instance')}: {failures[0]}")


@app.command()
def grade(
    context: typer.Context,
    file: InstanceFile,
    answer: Annotated[Path, typer.Argument(metavar="ANSWER", help="An answer for each instance.")],
    task: TaskName = None,
    as_json: AsJson = False,
) -> None:
    """Mark the answers in a file.

    Example: rsi grade A-n32-k5.vrp A-n32-k5.sol
    """
    from rsi.loop.setup import Setup
    from rsi.operate.solve import grade, pick_task

    with working():
        chosen = pick_task(Setup.load(workspace_of(context)).suite, task)
        for marked in grade(chosen, locate(context, file), locate(context, answer)):
            _print(marked, as_json, with_answer=False)


def _print(marked: "Marked", as_json: bool, with_answer: bool) -> None:
    appraisal = marked.appraisal
    if as_json:
        line = {"instance": marked.instance, **vars(appraisal)}
        say_json(line | {"answer": marked.answer} if with_answer else line)
    elif not appraisal.valid:
        say(f"{marked.instance}: invalid: {appraisal.reason}")
    else:
        objective = appraisal.objective
        said = "no expected answer" if objective is None else f"{objective:.12g}"
        say(f"{marked.instance}: {said}")
        if with_answer:
            say(json.dumps(marked.answer))
