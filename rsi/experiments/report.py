"""An experiment's results, written against its manifest: as Markdown, and as JSON."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from jinja2 import Template

from rsi.experiments.manifest import STATEMENTS
from rsi.experiments.words import Words, title
from rsi.report.markdown import escaped
from rsi.report.words import indented, usd
from rsi.store.experiment_record import Experiment
from rsi.store.experiments import results_folder
from rsi.store.files import write_if_changed
from rsi.store.workspace import Workspace
from rsi.templating import environment
from rsi.text import counted

_LONGEST_TEXT = 30_000


def write_results(workspace: Workspace, experiment: Experiment) -> None:
    path = results_folder(workspace) / f"{experiment.name}.json"
    write_if_changed(path, experiment.model_dump_json(indent=1) + "\n")
    write_if_changed(path.with_suffix(".md"), markdown(experiment))


def listing(experiments: Sequence[Experiment]) -> Iterator[str]:
    if not experiments:
        yield "No experiment is frozen; start one with `rsi experiment new NAME`."
    for each in experiments:
        state = each.verdict or ("unfinished" if each.versions[-1].outcome else "not run")
        yield f"{each.name}: {state}{', withdrawn' * each.withdrawn}, {usd(each.usd)}"
        yield indented(each.reason)


def markdown(experiment: Experiment) -> str:
    return _page().render(experiment=experiment, statements=STATEMENTS, Words=Words).strip() + "\n"


@cache
def _page() -> Template:
    templates = environment("rsi.experiments")
    templates.filters.update(
        text=lambda text: escaped(text, _LONGEST_TEXT),
        usd=usd,
        counted=counted,
        titled=title,
        settings=_settings,
    )
    return templates.get_template("report.md.j2")


def _settings(table: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {json.dumps(value)}" for key, value in table.items() if value)
