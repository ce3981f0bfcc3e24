"""Markdown that reads well unrendered, and in which outside text stays text."""

import re
import textwrap

from rsi.report.words import WIDTH
from rsi.text import one_line

_MARKUP = re.compile(
    r"""
      [\\`*~<|]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore inside a word is no emphasis
    | \](?=[(\[:])
    | &(?=\#?\w+;)
    | :(?=//) | (?<=www)\.  # bare links
    """,
    re.VERBOSE,
)
_OPENS_BLOCK = re.compile(r"^( {2}|- )(?:(\d+)(?=[.)](?: |$))|(?=>|[-+=#]+(?: |$)))", re.MULTILINE)


def escaped(text: str, limit: int = 200) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text, limit))


def bullet(markdown: str) -> str:
    """One item of a list, wrapped so that no line of it starts a heading, quote or list."""
    lines = textwrap.fill(
        markdown,
        WIDTH - 1,
        initial_indent="- ",
        subsequent_indent="  ",
        break_on_hyphens=False,
        break_long_words=False,
    )
    return _OPENS_BLOCK.sub(r"\1\2\\", lines)
