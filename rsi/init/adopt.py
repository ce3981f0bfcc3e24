"""Starts made from what a user already has: a printed metric, a data set, an OpenEvolve project."""

import glob
import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from rsi.errors import UsageError
from rsi.init.project import Project
from rsi.init.start import Start, copies_of, outside, read_file, words
from rsi.settings.tasks import GRADINGS
from rsi.tasks.adapters.examples import read_examples
from rsi.tasks.adapters.harness import FOLDER
from rsi.tasks.faults import blaming
from rsi.tasks.user_code import load_code
from rsi.text import one_line
from rsi.trees.tree import Tree

TIMEOUT_S = 300


def from_metric(
    project: Project, solver: Path, evaluator: Sequence[Path], command: str, build: str | None
) -> Start:
    """The evaluator is what the user names, what the commands name, and what those use."""
    for path in (solver, *evaluator):
        if not path.exists():
            raise UsageError(f"{path} does not exist; give the path of a file or a folder")
    command, python = _environment(project.root, command)
    command = project.relative(command)
    launch = words(command, "--command")
    named = [solver, *evaluator, *project.named_in(f"{command} {build or ''}", project.root)]
    asked_for = project.tree(filter(Path.is_file, evaluator))
    start = _apart(
        project.tree([solver]), project.tree(project.needed_by(named)).changed(asked_for)
    )
    # A run's folder holds only copies, so what is read in place is linked into it first.
    links = [path for path in project.in_place if path.parent == project.root]
    if links:
        linking = shlex.join(["ln", "-s", *map(str, links), "."])
        launch = ["sh", "-c", f"{linking} && {command}"]
    return start.setting("solver", command=launch, python=python, timeout_s=TIMEOUT_S)


def from_data(
    start: Start, solver: Path, data: Path, inputs: Sequence[str], expected: str | None
) -> Start:
    origin = outside(solver, data, "give --data a CSV or JSON Lines file")
    prompt = start.solver["prompt.md"].data if "prompt.md" in start.solver else b""
    places = re.findall(r"\{([^{}\n]+)\}", prompt.decode(errors="replace"))
    with blaming(data):
        examples = read_examples(data, inputs, expected, places)
    start = start.setting(
        "tasks", data=data.name, inputs=list(examples.inputs), expected=examples.expected
    )
    return replace(start, task_files={data.name: read_file(data)}, origin=origin)


def graded_by(start: Start, solver: Path, grading: str) -> Start:
    """`grading` is a rule's name, or the path of the user's own grader."""
    if grading in GRADINGS:
        return start.setting("tasks", grading=grading)
    fix = f"give --grading one of {', '.join(GRADINGS)}, or a Python file"
    grader = outside(solver, Path(grading), fix)
    code = load_code(grader.name, grader.parent, "grading")
    copies = {**copies_of([*code.sources, *code.data], grader.name), **start.task_files}
    return replace(start, task_files=copies).setting("tasks", grading=grader.name)


def with_its_code(start: Start, solver: Path, build: str | None) -> Start:
    """A solver named by one file needs the modules and headers beside it, but not the tasks'."""
    if not (solver.is_file() and solver.name in start.solver):
        return start
    project = Project(solver.parent)
    private = {file.data for file in start.task_files.values() if file.data}
    code = project.code_of(solver, build or "", private) - {solver}
    return replace(start, solver=start.solver.changed(project.tree(code)))


def from_openevolve(project: Project, program: Path | None, evaluator: Path | None) -> Start:
    root = project.root
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder; give --openevolve the project's folder")
    program = _only(root, program, "initial_program.*", "--solver")
    evaluator = _only(root, evaluator, "evaluat*.py", "--evaluator")
    config = _config(root)
    # The settings may instead name one of OpenEvolve's templates, which is a single word.
    message = str(_key(config, "prompt", "system_message") or "").strip()
    features = _key(config, "database", "feature_dimensions")
    start = _apart(project.tree([program]), project.tree([root]))
    timeout_s = _key(config, "evaluator", "timeout") or TIMEOUT_S
    return start.setting("solver", python=_active_python(), timeout_s=timeout_s).setting(
        "tasks",
        openevolve=str(evaluator.relative_to(root)),
        program=str(program.relative_to(root)),
        features=features,
        arguments=_key(config, "evaluator", "evaluator_args"),
        statement=message if " " in message else None,
    )


def _apart(solver: Tree, everything: Tree) -> Start:
    """Only the solver's own paths are editable, so that no new file can shadow a library."""
    if not solver:
        raise UsageError("the solver has no files; give --solver what may be changed")
    fixed = {f"{FOLDER}/{path}": file for path, file in everything.items() if path not in solver}
    tops = solver if len(solver) == 1 else {path.partition("/")[0] for path in solver}
    return Start(solver, task_files=fixed).setting(
        "solver", editable=sorted(map(glob.escape, tops))
    )


def _environment(root: Path, command: str) -> tuple[str, str | None]:
    """The command, with an environment's programs by their bare names, and that one's Python."""
    for found in re.finditer(r"""([^\s"'|&;=]+)/bin/(?=\w)""", command):
        if (root / found[1] / "pyvenv.cfg").is_file():
            return command.replace(found[0], ""), f"{(root / found[1]).resolve()}/bin/python"
    return command, _active_python()


def _active_python() -> str | None:
    """That of the user's shell, if it is not rsi's own."""
    prefix = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX") or sys.prefix
    python = Path(prefix, "bin/python")
    return str(python) if python.exists() and not Path(prefix).samefile(sys.prefix) else None


def _only(root: Path, named: Path | None, pattern: str, option: str) -> Path:
    found = [named] if named else sorted(root.glob(pattern))
    found = [path for path in found if path.name == "evaluator.py"] or found
    if len(found) != 1 or not (found[0].is_file() and found[0].is_relative_to(root)):
        raise UsageError(
            f"cannot find {named or f'a single {pattern}'} in {root}; name the file with {option}"
        )
    return found[0]


def _config(root: Path) -> object:
    found = sorted(root.glob("config*.y*ml"), key=lambda path: (path.stem != "config", path.name))
    try:
        return yaml.safe_load(found[0].read_bytes()) if found else None
    except yaml.YAMLError as error:
        # Not the whole message, which quotes the line: that may hold a key.
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        why = one_line(str(getattr(error, "problem", "unreadable text")))
        raise UsageError(f"{found[0]} is not YAML{place} ({why}); mend it") from None


def _key(config: Any, table: str, key: str) -> Any:
    keys = config.get(table) if isinstance(config, dict) else None
    return keys.get(key) if isinstance(keys, dict) else None
