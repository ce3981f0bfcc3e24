"""Pre-registered experiments."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from rsi.cli.common import AsJson, say, say_all, say_json, working, workspace_of

if TYPE_CHECKING:
    from rsi.store.experiment_record import Version

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(group, name="experiment")


def _name(argument: str | None) -> str | None:
    from rsi.experiments.places import name_of

    return None if argument is None else name_of(argument)


Name = Annotated[str, typer.Argument(metavar="NAME", callback=_name)]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why; it stays on record.")]


@group.callback()
def experiment() -> None:
    """Test a claim under rules that are frozen before the first run.

    Example: rsi experiment new lesson-reuse
    """


@group.command()
def new(
    context: typer.Context,
    name: Name,
    harness: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="By default the one called NAME, or else `solvers`."),
    ] = None,
) -> None:
    """Write experiments/NAME.toml, a manifest to fill in or one that is ready to freeze.

    Example: rsi experiment new is-v3-better
    """
    from rsi.experiments.register import new

    path = new(workspace_of(context), name, harness)
    say(f"Wrote {path}", f"Once it says what you mean: rsi experiment freeze {name}")


@group.command()
def freeze(context: typer.Context, name: Name) -> None:
    """Check the manifest, print its calls, cost and power, and commit it with its hashes.

    Example: rsi experiment freeze lesson-reuse
    """
    from rsi.experiments.register import freeze

    with working() as control:
        version = freeze(workspace_of(context), control, name)
    say_all(_plan_lines(name, version))


@group.command()
def run(context: typer.Context, name: Name) -> None:
    """Run or resume the pilot and, if its gate passes, the full run.

    Example: rsi experiment run lesson-reuse
    """
    from rsi.experiments.run import run
    from rsi.report.words import field
    from rsi.store.experiments import results_folder

    workspace = workspace_of(context)
    with working() as control:
        outcome = run(workspace, control, name).outcome
    assert outcome
    if len(findings := outcome.stages[-1].findings) > 1:
        say_all(field("Finding", f"{f.comparison}: {f.verdict}: {f.reason}") for f in findings)
    say(field("Verdict", f"{outcome.verdict}: {outcome.reason}"))
    say(f"The report is in {results_folder(workspace) / name}.md")


@group.command()
def amend(context: typer.Context, name: Name, reason: Reason) -> None:
    """Freeze what has changed as a numbered amendment. Nothing is run.

    Example: rsi experiment amend lesson-reuse --reason "Authorise the full run"
    """
    from rsi.experiments.register import amend

    with working() as control:
        version = amend(workspace_of(context), control, name, reason)
    say_all(_plan_lines(name, version))


@group.command()
def retract(
    context: typer.Context,
    name: Name,
    reason: Reason,
    amendment: Annotated[
        int | None, typer.Option(metavar="N", help="Whose result; 0 is the first version's.")
    ] = None,
) -> None:
    """Mark the newest result as withdrawn. It stays visible.

    Example: rsi experiment retract lesson-reuse --reason "The server ran another model"
    """
    from rsi.experiments.register import retract
    from rsi.experiments.words import title

    with working() as control:
        version = retract(workspace_of(context), control, name, reason, amendment)
    say(f"The result of {title(version)} of {name} is withdrawn, and stays in its report.")


@group.command()
def show(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", callback=_name)] = None,
    as_json: AsJson = False,
    calls: Annotated[
        bool, typer.Option("--calls", help="Print its raw model calls, a line of JSON each.")
    ] = False,
) -> None:
    """Print an experiment's report, or list those that are frozen.

    Example: rsi experiment show lesson-reuse
    """
    from rsi.errors import UsageError
    from rsi.experiments.places import frozen_versions
    from rsi.experiments.report import listing, markdown
    from rsi.store.experiments import Experiments
    from rsi.store.ledger import Ledger

    with Ledger(workspace_of(context)) as ledger:
        experiments = Experiments(ledger.database)
        if name is None:
            if calls:
                raise UsageError("--calls needs an experiment; give its name")
            every = experiments.all()
            return say_json(every) if as_json else say_all(listing(every))
        frozen_versions(experiments, name)
        if calls:
            for call in experiments.calls(name):
                say_json(call)
        elif as_json:
            say_json(experiments.get(name))
        else:
            say(markdown(experiments.get(name)).rstrip())
    return None


def _plan_lines(name: str, version: "Version") -> Iterator[str]:
    from rsi.experiments.words import Words, title
    from rsi.report.words import field

    yield field("Frozen", f"{title(version)} of {name}, as commit {version.commit[:12]}")
    yield from (field("Changed", change) for change in version.changes)
    if version.amendment:
        fresh = version.series == version.amendment
        yield field("Instances", "fresh ones" if fresh else "the same; what was observed is kept")
    yield from (field(label, line) for label, line in Words(version).plan())
    yield field("Next", f"rsi experiment run {name}")
