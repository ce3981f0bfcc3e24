"""The pages that are rendered from the code say what it does now.

Run this file as a program to write them again.
"""

import random
import re
import tempfile
from pathlib import Path

import pytest

from rsi.loop.create import create
from rsi.loop.start import from_template
from rsi.settings.file import Settings, read_settings
from tests.settings_page import settings_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def default_rules():
    with tempfile.TemporaryDirectory() as folder:
        return create(Path(folder), from_template("van-dispatch")).rules.read_text()


RENDERED = {"RULES.md": default_rules, "docs/settings.md": lambda: settings_page(Settings)}


@pytest.mark.parametrize("name", RENDERED)
def test_a_rendered_page_is_current(name):
    assert (ROOT / name).read_text() == RENDERED[name](), "run `python -m tests.test_docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere_and_its_settings_are_accepted(page, tmp_path):
    text = page.read_text()
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists()
    for block in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        if (heading := re.match(r"\[(\w+)", block)) and heading[1] in Settings.model_fields:
            (tmp_path / "rsi.toml").write_text(block)
            assert read_settings(tmp_path / "rsi.toml")


def test_the_librarys_example_runs_and_makes_a_gain():
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/practice.md").read_text(), re.DOTALL)
    random.seed(0)
    exec(code, names := {})
    assert names["verdict"].kept


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


if __name__ == "__main__":
    for name, render in RENDERED.items():
        (ROOT / name).write_text(render())
