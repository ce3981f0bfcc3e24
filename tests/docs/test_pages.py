"""What holds for every page, a new one included."""

import json
import re
import shlex
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer
from typer.main import get_command

from rsi.cli.main import app
from rsi.settings.file import Settings, read_settings
from tests.docs.pages import MANUAL, PAGES, ROOT, RUN, Page
from tests.settings_page import table_in

pytestmark = pytest.mark.parametrize("page", PAGES.values(), ids=str)

RSI = get_command(app)


def command_of(words):
    """The command that `rsi WORDS` calls, and its arguments."""
    command, words = RSI, words[2:] if words[:1] == ["-C"] else words
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def test_its_links_lead_to_a_file_and_a_heading(page):
    for link in page.links:
        name, _, anchor = link.partition("#")
        target = page.path.parent / (name or page.name)
        assert target.exists(), link
        assert not anchor or anchor in Page(target).anchors, link


def test_the_readme_links_to_it(page):
    linked = {link.partition("#")[0] for link in PAGES["README.md"].links}
    assert page not in MANUAL or f"docs/{page.name}" in linked


def test_each_block_is_of_a_kind_that_is_checked_or_is_plain_text(page):
    for block in page.blocks:
        assert block.file or block.language in ("sh", "python", "toml", "json", "text"), block.text
    for name in page.files:
        assert any(name in line.text for line in page.lines if line.runs), f"{name} is never used"


def test_each_command_is_run_or_listed_as_not_run_and_rsi_takes_its_options(page):
    for line in page.lines:
        for words in line.commands:
            assert not line.runs or words[0] in RUN, f"list {words[0]} in tests/docs/pages.py"
            if words[0] == "rsi" or words[:2] == ["sudo", "rsi"]:
                command, arguments = command_of(words[words.index("rsi") + 1 :])
                with suppress(typer.Exit):  # as after --help
                    command.make_context("rsi", arguments)


def test_the_commands_and_options_in_its_sentences_exist(page):
    for span in page.spans:
        if span.startswith("rsi "):
            command, arguments = command_of(shlex.split(span)[1:])
            known = {"--help"}.union(*(p.opts + p.secondary_opts for p in command.params))
            assert set(re.findall(r"(?<![\w-])--[\w-]+", " ".join(arguments))) <= known, span


def test_the_settings_in_its_sentences_exist(page):
    for span in page.spans:
        if (named := re.match(r"\[(\w+)\] (\w+)", span)) and named[1] in Settings.model_fields:
            assert named[2] in table_in(Settings.model_fields[named[1]]).model_fields, span


def test_the_modules_and_source_files_that_it_names_exist(page):
    for module in re.findall(r"python -m ((?:benchmarks|rsi|tests)\.[\w.]*\w)", page.text):
        assert find_spec(module), module
    for path in re.findall(r"[` ]((?:benchmarks|rsi|tests)/[\w/]+\.(?:py|toml))", page.text):
        assert (ROOT / path).exists(), path


def test_its_settings_are_accepted(page):
    for text in page.snippets("toml"):
        if not text.startswith("[arms."):  # part of a manifest: see test_snippets.py
            Path("rsi.toml").write_text(text)
            assert read_settings(Path("rsi.toml"))


def test_its_json_is_json(page):
    for text in page.snippets("json"):
        assert json.loads(text)


def test_its_python_runs(page):
    """Those blocks that are saved as files are run by the page's own commands."""
    for code in page.snippets("python"):
        exec(code, {})
