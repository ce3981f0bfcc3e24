"""What a new workspace starts from: a template, or the user's own solver and tasks."""

import json
import re
import shlex
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from string import Template

from rsi.errors import UsageError
from rsi.store.revisions import read_folder
from rsi.tasks.builtin.registry import BUILT_IN
from rsi.tasks.suite import load_suite
from rsi.tasks.templates import TEMPLATES
from rsi.trees.tree import File, Tree

_DEFINES_SOLVE = re.compile(rb"^(def solve\b|solve\s*=|from .* import .*\bsolve\b)", re.MULTILINE)
_INTERPRETERS = {".py": "python3", ".sh": "sh", ".js": "node", ".pl": "perl", ".rb": "ruby"}


@dataclass(frozen=True)
class Start:
    solver: Tree
    settings: str
    task_files: Mapping[str, File] = field(default_factory=dict)
    origin: Path | None = None  # the tasks' file, where the user keeps it


def from_template(name: str) -> Start:
    if name not in TEMPLATES:
        raise UsageError(f"there is no template {name!r}; choose from {', '.join(TEMPLATES)}")
    template = TEMPLATES[name]
    return Start(template.solver(), _settings(f"entry = {_toml(template.entry)}", template.suite))


def from_own(solver: Path, tasks: str, entry: str | None, command: str | None) -> Start:
    tree = _read_solver(solver)
    if entry and command:
        raise UsageError("give --entry or --command, not both")
    if entry or command:
        launch = f"entry = {_toml(entry)}" if entry else f"command = {_toml(_words(command))}"
    else:
        launch = _guess_launch(tree)
    if tasks in BUILT_IN:
        return Start(tree, _settings(launch, tasks))
    origin = Path(tasks).resolve()
    if not origin.is_file():
        raise UsageError(f"{tasks} is not a file; give --tasks a Python file that defines TASKS")
    if solver.is_dir() and origin.is_relative_to(solver.resolve()):
        raise UsageError(f"{tasks} is inside the solver, which could then read it; move it out")
    suite = load_suite(origin.name, origin.parent)
    beside = [source for source in suite.sources if source.is_relative_to(origin.parent)]
    names = {source: str(source.relative_to(origin.parent)) for source in beside}
    copies = {
        name: File(path.read_bytes()) for path, name in (names | {origin: "tasks.py"}).items()
    }
    return Start(tree, _settings(launch, "tasks.py"), copies, origin)


def _read_solver(path: Path) -> Tree:
    if path.is_dir():
        return read_folder(path)
    if not path.is_file():
        raise UsageError(f"{path} does not exist; give --solver a file or a folder")
    return Tree({path.name: File(path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))})


def _guess_launch(tree: Tree) -> str:
    """A function named `solve`, or else a program; where several could be, the one named so."""
    entries = [p for p in tree if p.endswith(".py") and _DEFINES_SOLVE.search(tree[p].data)]
    programs = [p for p in tree if tree[p].executable or Path(p).suffix in _INTERPRETERS]
    paths = entries or programs
    named = [path for path in paths if path.partition(".")[0] in ("solve", "solver", "main")]
    match named[:1] or paths:
        case [path] if entries:
            return f"entry = {_toml(f'{path}:solve')}"
        case [path] if tree[path].executable:
            return f"command = {_toml([f'./{path}'])}"
        case [path]:
            return f"command = {_toml([_INTERPRETERS[Path(path).suffix], path])}"
    raise UsageError(
        "cannot tell how to start the solver; add --entry FILE.py:FUNCTION or --command 'PROGRAM'"
    )


def _words(command: str | None) -> list[str]:
    try:
        return shlex.split(command or "")
    except ValueError as error:
        raise UsageError(f"--command cannot be split into words: {error}") from error


def _settings(launch: str, suite: str) -> str:
    text = files("rsi.loop").joinpath("rsi.toml.in").read_text(encoding="utf-8")
    return Template(text).substitute(launch=launch, suite=_toml(suite))


def _toml(value: str | list[str]) -> str:
    """Strings and lists of them are written alike in JSON and TOML."""
    return json.dumps(value, ensure_ascii=False)
