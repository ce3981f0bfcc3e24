"""Calling a solver's Python function."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import os
import sys
import traceback
import types
from typing import Any, NoReturn

CRASHED, NOT_JSON = 1, 3
COMMON = "bisect collections copy dataclasses heapq itertools math random typing numpy.random"
ONLINE = "encodings.idna subprocess urllib.request"


def preload(online: bool) -> None:
    for name in COMMON.split() + (ONLINE.split() if online else []):
        with contextlib.suppress(Exception):  # a solver that needs it will meet the error itself
            importlib.import_module(name)
    # multiprocessing would run the server's __main__ again in each process that it spawns.
    sys.modules["__main__"] = types.ModuleType("__main__")


def reseed() -> None:
    """Before each fork: after it, every page that this touches would have to be copied."""
    if "numpy.random" in sys.modules:  # `random` reseeds itself at a fork
        sys.modules["numpy.random"].seed(memoryview(os.urandom(16)).cast("I").tolist())


def run(entry: str, root: str, answer_fd: int) -> NoReturn:
    """Write the answer as JSON and exit with 0, or write one line on why not."""
    me, code = os.getpid(), CRASHED
    try:
        with open(0, "rb", closefd=False) as stdin:
            instance = json.loads(stdin.read())
        answer = _load(entry, root)(instance)
        code = NOT_JSON
        text = _to_json(answer)
        code = 0
    except BaseException as error:
        _print_traceback(error, root)
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    if os.getpid() == me:  # a process that the solver forked may return here too
        with open(answer_fd, "wb") as pipe:
            pipe.write(text.encode(errors="replace"))
    os._exit(code)


def _load(entry: str, root: str) -> Any:
    file, _, function = entry.rpartition(":")
    path = os.path.normpath(os.path.join(root, file))
    if not os.path.isfile(path):
        raise FileNotFoundError(f"the solver has no {file}; add it, or change [solver] entry")
    folder = os.path.dirname(path)
    sys.argv = [path]
    sys.path[:0] = dict.fromkeys([folder, root])
    for sibling in os.listdir(folder):  # as in a script, these come before what is preloaded
        if sibling.endswith(".py"):
            sys.modules.pop(sibling[:-3], None)
    in_package = folder != root and os.path.exists(os.path.join(folder, "__init__.py"))
    name = os.path.relpath(path, root).replace("/", ".") if in_package else os.path.basename(path)
    spec: Any = importlib.util.spec_from_file_location(name[:-3], path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(spec.loader.get_code(spec.name), vars(module))
    if not hasattr(module, function):
        raise AttributeError(f"{file} has no {function}(); add it, or change [solver] entry")
    return getattr(module, function)


def _to_json(answer: object) -> str:
    try:
        return json.dumps(answer, default=_plain)
    except TypeError:  # `default` is not asked about keys
        return json.dumps(_with_plain_keys(answer), default=_plain)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key.tolist() if hasattr(key, "tolist") else key: _with_plain_keys(item)
            for key, item in value.items()
        }
    return [_with_plain_keys(item) for item in value] if isinstance(value, (list, tuple)) else value


def _print_traceback(error: BaseException, root: str) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    with contextlib.suppress(Exception):  # it may be out of memory, or have closed stderr
        text = "".join(traceback.format_exception(type(error), error, frames))
        sys.stderr.write(text.replace(root + "/", ""))
