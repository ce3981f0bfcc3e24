import pytest

from tests.runs.helpers import open_runner


@pytest.fixture(scope="session")
def runner():
    with open_runner() as runner:
        yield runner
