"""The manual's pages, taken apart into what a test can check."""

import re
import shlex
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]

NOT_RUN = (
    "$RSI_TOOL",  # only a coding agent has it; test_snippets.py plays one
    "dask",
    "export",
    "git clone",
    "journalctl",
    "make",
    "pip install",
    "python -m benchmarks",
    "python benchmarks/",
    "python3 -m venv",
    "rsi daemon",  # it never ends; test_snippets.py starts and stops one
    "rsi demo",
    "sudo",
    "systemctl",
)
"""How the commands begin that a reader passes over. Those of rsi are still held to its options."""

RUN = ("$EDITOR", "cat", "cd", "cp", "git", "jq", "ls", "mkdir", "rsi", "sqlite3", "touch")
"""A command on neither list fails the tests, so that none is run or passed over by accident."""


@dataclass(frozen=True)
class Line:
    """One line of shell, with those that continue it."""

    text: str

    @property
    def words(self):
        lexer = shlex.shlex(self.text.replace("\\\n", ""), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        return list(lexer)

    @property
    def commands(self):
        """The words of each, less redirections, variables and the program's folder."""
        parts = groupby(self.words, lambda word: word in ("|", "||", "&", "&&", ";"))
        return [_bare(list(words)) for between, words in parts if not between]

    @property
    def runs(self):
        return not any(" ".join(words).startswith(NOT_RUN) for words in self.commands)


def _bare(words):
    while re.match(r"\w+=", words[0]) and words[1:]:
        words = words[1:]
    end = next((at for at, word in enumerate(words) if word in (">", ">>", "<")), len(words))
    return [Path(words[0]).name, *words[1:end]]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    file: str | None  # where the reader saves it, if the sentence before ends in "`NAME.EXT`:"

    @property
    def lines(self):
        if self.language != "sh" or self.file:
            return []
        whole = r"""(?:'[^']*'|"[^"]*"|\\\n|(?<!\S)#.*|.)+"""
        return [line for line in map(Line, re.findall(whole, self.text)) if line.words]


class Page:
    def __init__(self, path):
        self.path, self.name, self.text = path, path.name, path.read_text(encoding="utf-8")
        self._tokens = MarkdownIt("commonmark").enable("table").parse(self.text)
        self._inline = [child for token in self._tokens for child in token.children or ()]

    def __str__(self):
        return self.name

    @property
    def blocks(self):
        found, sentence = [], ""
        for token in self._tokens:
            if token.type == "fence":
                name = re.search(r"`([\w/-]+\.\w+)`:$", sentence)
                found.append(Block(token.info, token.content, name and name[1]))
            if token.type in ("fence", "inline"):
                sentence = token.content
        return found

    @property
    def files(self):
        return {block.file: block.text for block in self.blocks if block.file}

    @property
    def lines(self):
        return [line for block in self.blocks for line in block.lines]

    def snippets(self, language):
        """The blocks that are no file."""
        return [each.text for each in self.blocks if each.language == language and not each.file]

    @property
    def spans(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    @property
    def links(self):
        found = (token.attrs.get("href") or token.attrs.get("src") for token in self._inline)
        return [link for link in found if link and not link.startswith("http")]

    @property
    def anchors(self):
        """As GitHub makes them."""
        headings = (text for tag, text in pairwise(self._tokens) if tag.type == "heading_open")
        return {re.sub(r"[^\w -]", "", each.content.lower()).replace(" ", "-") for each in headings}


MANUAL = [Page(path) for path in sorted((ROOT / "docs").glob("*.md"))]
PAGES = {
    page.name: page for page in [Page(ROOT / "README.md"), Page(ROOT / "CHANGELOG.md"), *MANUAL]
}
