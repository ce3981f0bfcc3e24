import pytest

from tests.chronicle import give_a_past, give_an_experiment
from tests.toy import Toy


@pytest.fixture(scope="session")
def past(tmp_path_factory):
    """A workspace with 24 rounds behind it. Tests only read it."""
    toy = Toy(tmp_path_factory.mktemp("past"))
    give_a_past(toy.workspace, 24, seed=1)
    give_an_experiment(toy.workspace)
    return toy


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """One in which every text from outside holds markup, escape codes and long, wide words."""

    def say(text):
        markup = "</pre></svg><script>alert(1)</script><img src=x> [bold]{{ 7 * 7 }} $x$"
        return f"{markup} \x1b[31m\u202e {'改' * 50} {text}"

    toy = Toy(tmp_path_factory.mktemp("awkward"))
    give_a_past(toy.workspace, 8, tasks=2, ready=1, say=say, seed=1)
    give_an_experiment(toy.workspace, say)
    assert {"kept", "rolled-back"} == set(toy.outcomes)
    return toy
