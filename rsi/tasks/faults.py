"""One-line accounts of what went wrong in a user's code or data."""

import reprlib
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rsi.errors import RsiError, UsageError
from rsi.settings.secrets import without_secrets
from rsi.text import one_line


class Malformed(Exception):
    """A file's content cannot be read rightly. The message gives the cause and the fix."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except Malformed as fault:
        raise UsageError(f"{path}: {fault}") from None


def shown(value: object) -> str:
    """A short rendering of a value of any size or depth."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    return one_line(reprlib.repr(value))


def crash_report(error: BaseException) -> str:
    """The error, with the innermost line of the user's own code that led to it."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return f"{type(error).__name__}: {error.msg} ({_place(error.filename, error.lineno)})"
    what = str(error) if isinstance(error, RsiError) else f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not _is_library(frame.filename)]
    where = f" ({_place(own[-1].filename, own[-1].lineno)})" if own else ""
    return one_line(without_secrets(what), 300).removesuffix(":") + where


def defined_at(function: Callable[..., object]) -> str:
    code = getattr(function, "__code__", None)
    return _place(code.co_filename, code.co_firstlineno) if code else shown(function)


def _place(filename: str, line: int | None) -> str:
    return f"{Path(filename).name}, line {line}"


def _is_library(filename: str) -> bool:
    homes = (Path(__file__).parents[1], sysconfig.get_path("stdlib"))
    path = Path(filename)
    return (
        filename.startswith("<")
        or "site-packages" in path.parts
        or any(path.is_relative_to(home) for home in homes)
    )
