"""The pages that are rendered from the code say what it does now.

`python -m tests.docs.test_rendered` writes them again.
"""

import tempfile
from pathlib import Path

import pytest

from rsi.init.create import create
from rsi.init.start import from_template
from rsi.settings.file import Settings
from tests.docs.pages import ROOT
from tests.settings_page import settings_page


def default_rules():
    with tempfile.TemporaryDirectory() as folder:
        return create(Path(folder), from_template("van-dispatch")).rules.read_text()


RENDERED = {"RULES.md": default_rules, "docs/settings.md": lambda: settings_page(Settings)}


@pytest.mark.parametrize("name", RENDERED)
def test_a_rendered_page_is_current(name):
    assert (ROOT / name).read_text() == RENDERED[name](), "run `python -m tests.docs.test_rendered`"


if __name__ == "__main__":
    for name, render in RENDERED.items():
        (ROOT / name).write_text(render())
