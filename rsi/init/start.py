"""What a new workspace starts from: a template, or the user's own solver and tasks."""

import re
import shlex
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import ConvertError

from rsi.errors import UsageError
from rsi.store.revisions import read_folder
from rsi.tasks.builtin.registry import BUILT_IN
from rsi.tasks.faults import shown
from rsi.tasks.suite import load_suite
from rsi.tasks.templates import TEMPLATES, starting_solver
from rsi.trees.tree import MAX_BYTES, File, Tree

AGENT = "agent"
TEMPLATE_NAMES = (*TEMPLATES, AGENT)
PROMPT_SUFFIXES = (".md", ".txt", ".prompt")
MODEL_TIMEOUT_S = 120

_DEFINES_SOLVE = re.compile(rb"^(def solve\b|solve\s*=|from .* import .*\bsolve\b)", re.MULTILINE)
_INTERPRETERS = {".py": "python3", ".sh": "sh", ".js": "node", ".pl": "perl", ".rb": "ruby"}
_NEEDS_A_SHELL = re.compile(r"[|&;<>$`*\n]|^\s*\w+=")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*["]""")


@dataclass(frozen=True)
class Start:
    solver: Tree
    settings: str = field(default_factory=lambda: _text("rsi.toml.in"))
    task_files: Mapping[str, File] = field(default_factory=dict)
    origin: Path | None = None  # the tasks' file, where the user keeps it

    def setting(self, table: str, **keys: object) -> "Start":
        """With these keys in its settings, less those that are None or empty."""
        document: Any = tomlkit.parse(self.settings)
        for key, value in keys.items():
            if isinstance(value, str) and "\n" in value:
                document[table][key] = tomlkit.string(value, multiline=True)
            elif value not in (None, "", []):
                document[table][key] = _as_toml(key, value)
        # A new inner table is written flush against the next heading.
        return replace(self, settings=tomlkit.dumps(document).replace('"\n[tasks]', '"\n\n[tasks]'))


def from_template(name: str) -> Start:
    if name not in TEMPLATE_NAMES:
        raise UsageError(f"there is no template {name!r}; choose from {', '.join(TEMPLATE_NAMES)}")
    if name == AGENT:
        return Start(starting_solver(AGENT), _text("agent.toml"))
    template = TEMPLATES[name]
    start = Start(template.solver()).setting("solver", entry=template.entry, timeout_s=10)
    return start.setting("tasks", suite=template.suite)


def from_own(solver: Path, tasks: str, entry: str | None, command: str | None) -> Start:
    start = from_solver(solver, entry, command)
    if tasks in BUILT_IN:
        return start.setting("tasks", suite=tasks)
    origin = outside(solver, Path(tasks), "give --tasks a Python file that defines TASKS")
    suite = load_suite(origin.name, origin.parent)
    copies = copies_of([*suite.sources, *suite.data], "tasks.py")
    return replace(start.setting("tasks", suite="tasks.py"), task_files=copies, origin=origin)


def from_solver(solver: Path, entry: str | None, command: str | None) -> Start:
    """A solver that answers an instance: a function, a program or a prompt. It has no tasks yet."""
    tree = read_solver(solver)
    if entry and command:
        raise UsageError("give --entry or --command, not both")
    if entry or command:
        launch = {"entry": entry, "command": words(command, "--command")}
    elif solver.is_file() and solver.suffix.lower() in PROMPT_SUFFIXES:
        return _from_prompt(tree[solver.name])
    else:
        launch = _guess_launch(tree)
    return Start(tree).setting("solver", **launch, timeout_s=10)


def read_solver(path: Path) -> Tree:
    if path.is_dir():
        return read_folder(path)
    if not path.is_file():
        raise UsageError(f"{path} does not exist; give --solver a file or a folder")
    return Tree({path.name: read_file(path)})


def read_file(path: Path) -> File:
    status = path.stat()
    if status.st_size > MAX_BYTES:
        raise UsageError(f"{path} is over {MAX_BYTES >> 20} MB; open it by its absolute path")
    return File(path.read_bytes(), bool(status.st_mode & stat.S_IXUSR))


def outside(solver: Path, secret: Path, fix: str) -> Path:
    """The real path of a file that the solver must not hold."""
    if not secret.is_file():
        raise UsageError(f"{secret} is not a file; {fix}")
    if secret.resolve().is_relative_to(solver.resolve()):
        raise UsageError(f"{secret} is inside the solver, which could then read it; move it out")
    return secret.resolve()


def copies_of(paths: Sequence[Path], name: str) -> dict[str, File]:
    """The first file under a new name, with those of the others that lie beside it."""
    origin = paths[0]
    beside = [path for path in paths if path.is_relative_to(origin.parent)]
    names = {path: str(path.relative_to(origin.parent)) for path in beside}
    return {name: read_file(path) for path, name in (names | {origin: name}).items()}


def words(command: str | None, option: str) -> list[str]:
    """A command line as a program and its arguments; one with pipes or the like needs a shell."""
    try:
        split = shlex.split(command or "")
    except ValueError as error:
        raise UsageError(f"{option} cannot be split into words: {error}") from error
    plain = not (command and _NEEDS_A_SHELL.search(_QUOTED.sub("", command)))
    return split if plain else ["sh", "-c", str(command)]


def _from_prompt(prompt: File) -> Start:
    try:
        prompt.data.decode()
    except UnicodeDecodeError:
        raise UsageError("the prompt is not UTF-8 text; save it as UTF-8") from None
    return Start(starting_solver("prompt").changed({"prompt.md": File(prompt.data)})).setting(
        "solver", editable=["prompt.md"], timeout_s=MODEL_TIMEOUT_S, model={"kind": "local"}
    )


def _guess_launch(tree: Tree) -> dict[str, Any]:
    """A function named `solve`, or else a program; where several could be, the one named so."""
    entries = [p for p in tree if p.endswith(".py") and _DEFINES_SOLVE.search(tree[p].data)]
    programs = [p for p in tree if tree[p].executable or Path(p).suffix in _INTERPRETERS]
    paths = entries or programs
    named = [path for path in paths if path.partition(".")[0] in ("solve", "solver", "main")]
    match named[:1] or paths:
        case [path] if entries:
            return {"entry": f"{path}:solve"}
        case [path] if tree[path].executable:
            return {"command": [f"./{path}"]}
        case [path]:
            return {"command": [_INTERPRETERS[Path(path).suffix], path]}
    raise UsageError(
        "cannot tell how to start the solver; add --entry FILE.py:FUNCTION or --command 'PROGRAM'"
    )


def _as_toml(key: str, value: Any) -> object:
    try:
        return tomlkit.item(value)
    except ConvertError:
        raise UsageError(f"rsi.toml cannot hold {shown(value)} as {key}; remove any null") from None


def _text(name: str) -> str:
    return files("rsi.init").joinpath(name).read_text(encoding="utf-8")
