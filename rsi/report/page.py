"""`rsi report`: the record as one HTML file that needs no network and runs no script."""

import os
import time
from collections import Counter
from functools import cache
from pathlib import Path

from jinja2 import Environment
from markupsafe import Markup, escape

from rsi import text
from rsi.errors import UsageError
from rsi.report import findings, words
from rsi.report.gate_charts import forecast_charts, gate_charts
from rsi.report.lineage import Detail, timeline
from rsi.report.overview import overview
from rsi.report.pictures import scene_charts, scene_key
from rsi.report.power import power_curve
from rsi.report.progress_charts import progress_charts, spend_chart
from rsi.report.secrets import secrets_in, without_secrets
from rsi.settings.file import Settings, read_settings
from rsi.store.experiments import Experiments
from rsi.store.files import write_atomically
from rsi.store.flags import HALTS, Flags
from rsi.store.ledger import Ledger
from rsi.store.lock import holding
from rsi.store.pictures import read_pictures
from rsi.store.workspace import Workspace
from rsi.templating import environment

_HTML = (".html", ".htm")


def write_report(workspace: Workspace, output: Path | None = None) -> Path:
    """It only reads the ledger, so it never waits for a round."""
    if output:
        _refuse_other_files(output)
    page = render(workspace)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(page, encoding="utf-8")
        return output
    path = workspace.record.with_name("report.html")
    # The daemon may be writing it too.
    with holding(workspace.private / "report.lock", lambda: time.sleep(0.02)):
        write_atomically(path, page)
    return path


def render(workspace: Workspace) -> str:
    settings = _settings(workspace)
    with Ledger(workspace) as ledger, ledger.database.transaction():
        record = ledger.outline()
        steps = timeline(ledger, record, _render_detail)
        power = power_curve(ledger, record, settings, Flags(workspace)) if settings else None
        experiments = Experiments(ledger.database).all()
    found = overview(record)
    page = _templates().get_template("report.html.j2")
    html = page.render(
        name=workspace.root.name,
        record=record,
        found=found,
        halts=[flag for flag in Flags(workspace).on() if flag in HALTS],
        settings_are_sound=settings is not None,
        progress=progress_charts(record, found),
        scenes=[
            (scene.task, scene_key(scene), charts)
            for scene in read_pictures(workspace).scenes
            if (charts := scene_charts(scene))
        ],
        steps=steps,
        gate=gate_charts(record, found, power),
        spend=spend_chart(record, found) if record.rounds else None,
        fates=sum((Counter(round.proposals) for round in record.rounds), Counter[str]()),
        experiments=experiments,
        forecasts=forecast_charts(record, found),
    )
    named = _key_names(settings) if settings else []
    seed = workspace.hidden_seed.read_text(errors="replace")
    return without_secrets(html, [seed, *secrets_in(os.environ, named)])


def _refuse_other_files(output: Path) -> None:
    if output.is_dir():
        raise UsageError(f"{output} is a folder; name a file, such as {output / 'report.html'}")
    if output.is_file() and output.stat().st_size and output.suffix.lower() not in _HTML:
        raise UsageError(f"{output} exists and is not an .html file; give --output another name")


def _settings(workspace: Workspace) -> Settings | None:
    """A slip in rsi.toml is no reason to withhold the record."""
    try:
        return read_settings(workspace.settings)
    except UsageError:
        return None


def _key_names(settings: Settings) -> list[str | None]:
    models = (settings.proposer, settings.proposer.strong, *settings.solver.models)
    return [model.api_key_env for model in models if model]


def _render_detail(detail: Detail) -> Markup:
    return Markup(_templates().get_template("detail.html.j2").render(vars(detail)))


@cache
def _templates() -> Environment:
    templates = environment("rsi.report", autoescape=True, finalize=_printable)
    templates.globals.update(findings=findings, words=words)
    templates.filters.update(
        signed=text.signed, counted=text.counted, one_line=text.one_line, prose=_prose
    )
    return templates


def _printable(value: object) -> object:
    """Escaping stops markup; this stops control characters, which can reorder a line of code."""
    plain = isinstance(value, str) and not isinstance(value, Markup)
    return text.printable(str(value)) if plain and not str(value).isprintable() else value


def _prose(sentence: str) -> Markup:
    """One of our own sentences, with what stands between backticks set as code."""
    parts = enumerate(sentence.split("`"))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if place % 2 else escape(part)
        for place, part in parts
    )
