"""From the options of `rsi init` to what a workspace starts from."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path

from rsi.errors import UsageError
from rsi.init.adopt import from_data, from_metric, from_openevolve, graded_by, with_its_code
from rsi.init.project import Project
from rsi.init.start import MODEL_TIMEOUT_S, Start, from_own, from_solver, from_template, words

DEFAULT_TEMPLATE = "van-dispatch"

_SCORED = "statement failure_score"
_WAYS = {
    # The option that says where scores come from: those that it needs, and those that it takes.
    "openevolve": ("", f"solver evaluator {_SCORED}"),
    "data": ("solver", f"entry command input expected grading extract {_SCORED}"),
    "maximize": ("solver command", f"evaluator extract {_SCORED}"),
    "minimize": ("solver command failure_score", f"evaluator extract {_SCORED}"),
    "tasks": ("solver", "entry command"),
    "template": ("", ""),
}
_ALWAYS = "build python read device timeout model base_url"


@dataclass(frozen=True)
class Options:
    template: str | None
    solver: Path | None
    tasks: Path | None
    entry: str | None
    command: str | None
    build: str | None
    maximize: str | None
    minimize: str | None
    evaluator: list[Path] | None
    failure_score: float | None
    extract: str | None
    data: Path | None
    input: list[str] | None
    expected: str | None
    grading: str | None
    openevolve: Path | None
    statement: str | None
    model: str | None
    base_url: str | None
    python: Path | None
    read: list[Path] | None
    device: list[Path] | None
    timeout: float | None


def start_of(options: Options, here: Path, locate: Callable[[Path], Path]) -> Start:
    def find(path: Path) -> Path:
        found = locate(path.expanduser())
        # A link keeps its own name: an environment's python is one.
        return found.parent.resolve() / found.name if found.is_symlink() else found.resolve()

    _check_together(options)
    read = [find(path) for path in options.read or ()]
    start = _scored(options, here.resolve(), find, read).setting(
        "tasks",
        failure_score=options.failure_score,
        extract=options.extract,
        statement=options.statement,
    )
    return start.setting(
        "solver",
        build=words(options.build, "--build"),
        python=options.python and str(find(options.python)),
        read=list(map(str, read)),
        devices=list(map(str, options.device or ())),
        timeout_s=options.timeout,
        model=_model(options.model, options.base_url, find),
    )


def _check_together(options: Options) -> None:
    given = [field.name for field in fields(options) if getattr(options, field.name) is not None]
    way = next((way for way in _WAYS if way in given), "template")
    if way not in given and set(given) - set(_ALWAYS.split()):
        raise UsageError(
            "say how the solver is scored: with --tasks, --data, --maximize, --minimize or "
            "--openevolve; or start from a --template"
        )
    needed, taken = (names.split() for names in _WAYS[way])
    for name in set(given) - {way, *needed, *taken, *_ALWAYS.split()}:
        raise UsageError(f"{_spelt(name)} does not go with {_spelt(way)}; leave one out")
    for name in (name for name in needed if name not in given):
        why = ", a value worse than any real one, for a crash" if name == "failure_score" else ""
        raise UsageError(f"{_spelt(way)} needs {_spelt(name)}{why}")
    if options.base_url and not options.model:
        raise UsageError("--base-url needs --model, the server's name for the model")


def _spelt(name: str) -> str:
    return "--" + name.replace("_", "-")


def _scored(options: Options, here: Path, find: Callable[[Path], Path], read: list[Path]) -> Start:
    solver = options.solver and find(options.solver)
    evaluator = [find(path) for path in options.evaluator or ()]
    if options.openevolve:
        if len(evaluator) > 1:
            raise UsageError("an OpenEvolve project has one evaluator; give --evaluator once")
        project = Project(find(options.openevolve), read)
        return from_openevolve(project, solver, evaluator[0] if evaluator else None)
    if not solver:
        return from_template(options.template or DEFAULT_TEMPLATE)
    if options.tasks:
        suite = str(find(options.tasks) if find(options.tasks).exists() else options.tasks)
        start = from_own(solver, suite, options.entry, options.command)
    elif options.data:
        start = from_solver(solver, options.entry, options.command)
        start = from_data(start, solver, find(options.data), options.input or (), options.expected)
        grading = options.grading or "exact"
        start = graded_by(start, solver, str(find(Path(grading))) if "." in grading else grading)
    else:
        project = Project.around(here, [solver, *evaluator], read)
        start = from_metric(project, solver, evaluator, options.command or "", options.build)
        direction = "min" if options.minimize else "max"
        return start.setting(
            "tasks", metric=options.minimize or options.maximize or " ", direction=direction
        )
    start = with_its_code(start, solver, options.build)
    return start.setting("solver", timeout_s=MODEL_TIMEOUT_S) if options.model else start


def _model(
    name: str | None, base_url: str | None, find: Callable[[Path], Path]
) -> dict[str, str] | None:
    if not name:
        return None
    if base_url:
        return {"kind": "openai", "model": name, "base_url": base_url}
    if name == "local":
        return {"kind": "local"}
    if "/" in name or name.endswith(".gguf"):
        file = find(Path(name))
        return {"kind": "local", "model": str(file) if file.exists() else name}
    return {"kind": "anthropic" if name.startswith("claude") else "openai", "model": name}
