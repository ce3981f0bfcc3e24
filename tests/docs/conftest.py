import shutil
from contextlib import ExitStack, chdir

import pytest

from tests.docs import makespan
from tests.docs.reader import Reader
from tests.scripted_model import ScriptedModel


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "RSI_NOTIFY_URLS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def _kept_once(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("kept")), ExitStack() as servers:
        makespan.init("work")
        reader = Reader(
            lambda script: servers.enter_context(ScriptedModel(script)), makespan.PROPOSAL
        )
        assert "Kept as v1" in reader.rsi("-C", "work", "run")
    return folder / "work"


@pytest.fixture
def after_a_keep(_kept_once, tmp_path):
    """The working folder is a workspace whose first round made v1."""
    shutil.copytree(_kept_once, tmp_path, symlinks=True, dirs_exist_ok=True)
