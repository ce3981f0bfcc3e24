"""Where the loop's running commentary goes."""

import sys
from typing import TextIO

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from rsi.text import printable


def log_plainly() -> None:
    """One sentence a line, on stderr, for a command that someone is watching."""
    _configure([_sentence], sys.stderr)


def _sentence(_: WrappedLogger, level: str, event: EventDict) -> str:
    return ("" if level == "info" else f"{level}: ") + printable(event["event"])


def _configure(processors: list[Processor], stream: TextIO) -> None:
    structlog.configure(
        processors=[structlog.contextvars.merge_contextvars, *processors],
        logger_factory=structlog.WriteLoggerFactory(stream),
    )
