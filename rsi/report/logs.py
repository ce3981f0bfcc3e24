"""Where the loop's running commentary goes."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from typing import TextIO

import structlog
from structlog.processors import JSONRenderer, TimeStamper, add_log_level, format_exc_info
from structlog.typing import EventDict, Processor, WrappedLogger

from rsi.settings.secrets import without_secrets
from rsi.text import printable

log = structlog.get_logger()


def log_plainly() -> None:
    """One sentence a line, on stderr, for a command that someone is watching."""
    _configure([_sentence], sys.stderr)


@contextmanager
def logging_unattended() -> Iterator[None]:
    """Dated lines on a terminal. Anywhere else JSON lines, which take in what task code prints."""
    if sys.stderr.isatty():
        _configure([TimeStamper("%Y-%m-%d %H:%M:%S", utc=False), _dated], sys.stderr)
        yield
        return
    stamp = TimeStamper("iso", key="time")
    _configure([stamp, add_log_level, _with_round, JSONRenderer()], sys.stderr)
    with redirect_stdout(_Printed()), redirect_stderr(_Printed()):
        yield


def _sentence(_: WrappedLogger, level: str, event: EventDict) -> str:
    text = "\n".join(filter(None, [event["event"], event.get("exception")]))
    return ("" if level == "info" else f"{level}: ") + printable(text)


def _dated(logger: WrappedLogger, level: str, event: EventDict) -> str:
    round = f"r{event['round']}" if event.get("round") else ""
    return f"{event['timestamp']} {round:5} {_sentence(logger, level, event)}"


def _with_round(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    return {"time": event["time"], "level": event["level"], "round": None, **event}


def _masked(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    return {key: without_secrets(v) if isinstance(v, str) else v for key, v in event.items()}


def _configure(processors: list[Processor], stream: TextIO) -> None:
    structlog.configure(
        processors=[structlog.contextvars.merge_contextvars, format_exc_info, _masked, *processors],
        logger_factory=lambda *_: _Lines(stream),
    )


@dataclass(frozen=True)
class _Lines:
    stream: TextIO

    def info(self, line: str) -> None:
        with suppress(OSError):  # a full disk or a closed pipe under the log must not end a round
            self.stream.write(f"{line}\n")
            self.stream.flush()

    debug = warning = error = exception = info


class _Printed(io.TextIOWrapper):
    """A standard stream whose lines go to the log."""

    def __init__(self) -> None:
        super().__init__(_LoggedBytes(), "utf-8", "backslashreplace", line_buffering=True)


class _LoggedBytes(io.BytesIO):
    def write(self, data: bytes) -> int:  # type: ignore[override]
        for line in filter(str.strip, data.decode(errors="replace").splitlines()):
            log.info(line, printed=True)
        return len(data)

    def fileno(self) -> int:
        return 2  # for task code that hands its stream to a subprocess
