from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from tests.scripted_model import ScriptedModel
from tests.toy import Toy

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="count a skip as a failure")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--forbid-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared():
    """Public instances and simulations that are kept beside the checkout, not in it."""
    if not SHARED.is_dir():
        pytest.skip("the outside data in ../shared is absent")
    return SHARED


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


@pytest.fixture
def serve():
    """Starts a scripted model that lasts as long as the test."""
    with ExitStack() as servers:
        yield lambda script: servers.enter_context(ScriptedModel(script))
