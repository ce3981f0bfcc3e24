"""Runs a user's tasks.py afresh, and finds the local modules that it depends on."""

import ast
import importlib
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

from rsi.errors import UsageError
from rsi.tasks.data_files import data_files, watching
from rsi.tasks.faults import crash_report

MODULE_NAME = "rsi_user_tasks"

_last_folder: list[Path] = []  # imports are global to a process, so this is too


@dataclass(frozen=True)
class Code:
    defined: dict[str, Any]
    sources: list[Path]
    """The file itself, then the local modules that it imports."""
    data: list[Path]


def load_code(name: str, workspace: Path, setting: str) -> Code:
    path = (workspace / name).resolve()
    if not path.is_file():
        raise UsageError(f"{path} is not a file; create it, or correct [tasks] {setting}")
    try:
        with watching() as opened:
            defined = vars(run_afresh(path))
        sources = [path, *sorted(local_sources(path) - {path})]
    except (Exception, SystemExit) as error:
        raise UsageError(f"{name} cannot be loaded: {crash_report(error)}") from error
    for source in sources:
        if source.resolve().is_relative_to((workspace / "solver").resolve()):
            raise UsageError(
                f"{name} uses {source.name} from solver/, so a proposal could rewrite its own "
                "grader; keep a copy of that code outside solver/"
            )
    return Code(defined, sources, data_files(sources, opened))


def run_afresh(path: Path) -> ModuleType:
    """Run the file as a module that may import its siblings, as they are on disk now."""
    for stale in {*_last_folder, path.parent}:
        _forget(stale)
    _last_folder[:] = [path.parent]
    folder = str(path.parent)
    # Left on, since a grader may import a sibling at any later time.
    sys.dont_write_bytecode = True
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    module.__file__ = str(path)
    sys.path.insert(0, folder)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        # Last from now on, so that a sibling named like a library cannot replace it for rsi.
        sys.path[:] = [*(entry for entry in sys.path if entry != folder), folder]
    return module


def local_sources(path: Path) -> set[Path]:
    """The file just run and the modules in its folder that it imports, even inside functions."""
    return with_imports({path, *_loaded_from(path.parent).values()}, path.parent, _runs_on_import)


def with_imports(
    sources: Iterable[Path], folder: Path, wanted: Callable[[ast.stmt], bool] | None = None
) -> set[Path]:
    """These files and the modules in `folder` that their `wanted` statements import, and so on."""
    return set(reachable(sources, lambda source: imported_by(source, folder, wanted)))


def reachable(files: Iterable[Path], used_by: Callable[[Path], Iterable[Path]]) -> list[Path]:
    """These files, those that they use, and so on, the nearest first."""
    found = list(dict.fromkeys(files))
    known = set(found)
    for file in found:
        new = [used for used in dict.fromkeys(used_by(file)) if used not in known]
        known.update(new)
        found += new
    return found


def _forget(folder: Path) -> None:
    packages = {_package(name) for name in _loaded_from(folder)}
    for name in list(sys.modules):
        if _package(name) in packages:
            del sys.modules[name]
    sys.path[:] = [entry for entry in sys.path if entry != str(folder)]
    importlib.invalidate_caches()


def _loaded_from(folder: Path) -> dict[str, Path]:
    """The user's own modules. The folder may also hold an environment, or rsi itself."""
    files = {
        name: str(vars(module).get("__file__"))
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and _package(name) not in ("rsi", "__main__", "__mp_main__")
    }
    return {
        name: Path(file)
        for name, file in files.items()
        if file.startswith(f"{folder}/")
        and file.endswith(".py")
        and not file.startswith((f"{sys.prefix}/lib", f"{sys.base_prefix}/lib"))
        and "/site-packages/" not in file
    }


def _package(module_name: str) -> str:
    return module_name.partition(".")[0]


def imported_by(
    source: Path, folder: Path, wanted: Callable[[ast.stmt], bool] | None = None
) -> Iterator[Path]:
    statements = filter(wanted, ast.parse(source.read_bytes(), source).body)
    for node in chain.from_iterable(map(ast.walk, statements)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_along(folder, alias.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            start = source.parents[node.level - 1] if node.level else folder
            module = node.module.split(".") if node.module else []
            for alias in node.names:
                yield from _files_along(start, [*module, alias.name])


def _runs_on_import(statement: ast.stmt) -> bool:
    is_if = isinstance(statement, ast.If) and not statement.orelse
    return not (is_if and ast.unparse(statement).startswith("if __name__ == '__main__':"))


def _files_along(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    for name in names:
        yield from filter(Path.is_file, (folder / f"{name}.py", folder / name / "__init__.py"))
        folder /= name
