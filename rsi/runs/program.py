"""Finds the interpreter and the program that the settings name, and the files that they need."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rsi.errors import UsageError
from rsi.runs.access import grantable, solver_grants
from rsi.runs.landlock import DEVICE, Grant
from rsi.settings.solver import SolverSettings

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_PYTHON_NAME = re.compile(r"(python|pypy)[\d.]*")
_ENVIRONMENT_PARTS = ("bin", "lib", "lib64", "include", "ssl", "pyvenv.cfg")
_QUESTION = """import json, sys
assert sys.version_info >= (3, 9) and sys.maxsize > 2**32
print("\\n" + json.dumps([sys.executable, [sys.prefix, sys.base_prefix], sys.path]))"""


@dataclass(frozen=True)
class Python:
    executable: Path
    prefixes: Sequence[str]
    import_path: Sequence[str]

    @property
    def files(self) -> list[Path]:
        """Not whole prefixes: one may be a project's folder, or ~/.local."""
        parts = [Path(prefix, part) for prefix in self.prefixes for part in _ENVIRONMENT_PARTS]
        return [self.executable, *parts]


@dataclass(frozen=True)
class Program:
    python: Path
    command: Sequence[str] | None
    search_path: str
    grants: Sequence[Grant]


def find_program(
    settings: SolverSettings, private: Sequence[Path], setting: str = "command"
) -> Program:
    """`setting` is the one that the command came from."""
    pythons = [_ask(settings.python or Path(sys.executable), "python")]
    search_path = f"{pythons[0].executable.parent}:{SYSTEM_PATH}"
    named = [_readable(path, private) for path in settings.read]
    command = list(settings.command or ())
    # A relative path is one of the solver's own files, which only a run can find missing.
    if command and (command[0].startswith("/") or "/" not in command[0]):
        program = _which(command[0], search_path, setting)
        if _PYTHON_NAME.fullmatch(program.name) and program != pythons[0].executable:
            pythons.append(_ask(program, setting))
            program = pythons[-1].executable
        command[0] = str(program)
        named.append(program)
    named += [file for python in pythons for file in python.files]
    copies = [Path(folder, "rsi") for python in pythons for folder in python.import_path if folder]
    grants = solver_grants(named, private, [c for c in copies if os.path.isdir(c / "tasks")])  # noqa: PTH112
    grants += [Grant(str(node), DEVICE) for path in settings.devices for node in _devices(path)]
    return Program(pythons[0].executable, command or None, search_path, grants)


def _readable(path: Path, private: Sequence[Path]) -> Path:
    if not os.access(path, os.R_OK):
        raise UsageError(f"[solver] read names {path}, which is missing or unreadable; correct it")
    if not grantable([path], private):
        raise UsageError(f"[solver] read names {path}, which is private; name only the data")
    return path


def _devices(path: Path) -> list[Path]:
    """Never a block device, through which every private file could be read."""
    nodes = [path, *path.iterdir()] if path.is_dir() else [path]
    if not (found := [node.resolve() for node in nodes if node.is_char_device()]):
        raise UsageError(
            f"[solver] devices names {path}, which is no character device and holds none; "
            "correct it, or name a plain file in [solver] read"
        )
    return found


def _which(name: str, search_path: str, setting: str) -> Path:
    if not (found := shutil.which(name, path=search_path) or shutil.which(name)):
        raise UsageError(
            f"[solver] {setting} starts with {name}, which is not an installed program; "
            f"install it, or write ./{Path(name).name} for one of the solver's files"
        )
    return Path(found).absolute()


def _ask(python: Path, setting: str) -> Python:
    try:
        reply = subprocess.run(
            [python.absolute(), "-I", "-c", _QUESTION],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={"PATH": SYSTEM_PATH},
            timeout=60,
        )
        executable, prefixes, import_path = json.loads(reply.stdout.strip().rpartition(b"\n")[2])
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        why = f"cannot be run ({error.strerror})"
    except (ValueError, TypeError, subprocess.TimeoutExpired):
        why = "is not a 64-bit Python, 3.9 or newer"
    else:
        return Python(Path(executable), prefixes, import_path)
    raise UsageError(f"{python} {why}; point [solver] {setting} at one, such as .venv/bin/python")
