import json
import re

import pytest
import structlog
import typer

from rsi.cli import power
from rsi.errors import UsageError
from tests.toy import change

SMALL_GAIN = change("AIM = 0.0", "AIM = 0.025", "Aim a little higher")


@pytest.fixture
def ask(toy, monkeypatch, capsys):
    """Runs `rsi power` in this process, and returns what it printed."""
    app = typer.Typer()
    app.command()(power.power)

    def ask(*arguments):
        said = []
        capsys.readouterr()
        monkeypatch.setattr("rsi.cli.common.say_all", said.extend)
        app(list(arguments), obj=toy.root, standalone_mode=False)
        return "\n".join([*said, capsys.readouterr().out])

    yield ask
    structlog.reset_defaults()  # the command's log points at this test's stderr


def test_a_new_workspace_has_its_noise_measured(toy, ask):
    found = json.loads(ask("--json", "--gain", "0", "--gain", "0.2"))
    assert found["run_sd"] == pytest.approx(0.1, abs=0.06)
    assert (found["pool"], found["replays"]) == (24, None)
    nothing, much = found["gains"]
    assert nothing["kept"] < 0.15 < 0.95 < much["kept"]
    assert nothing["runs"] > much["runs"] >= 12
    assert nothing["cost"] > much["cost"] > 0
    assert toy.count("readings") == 0


def test_past_rounds_are_replayed_under_other_settings(toy, serve, ask):
    toy.use(serve([SMALL_GAIN]))
    toy.configure(budget={"runs_per_round": 1000})
    round = toy.play()
    assert round.outcome == "kept"
    runs = toy.count("runs")

    found = json.loads(ask("--json", "--rule", "sequential", "--gain", "0.1"))
    [same] = found["replays"]
    assert (same["was"], same["now"], same["exact"]) == ("kept", "kept", True)
    assert (same["runs"], same["cost"]) == (round.verdict.runs, pytest.approx(same["cost_was"]))
    assert found["paired_sd"] == pytest.approx(0.028, abs=0.015)

    text = ask("--rule", "two-look", "--gain", "0.1")
    assert "Would change r1" in text
    # Under the bar of +0.05. A near miss waits, since its second look is over the budget.
    assert re.search(r"r1 +kept +\d+ +(rolled-back|waiting)", text), text
    assert toy.count("runs") == runs

    toy.configure(solver={"timeout_s": 7})
    assert "none is replayed" in ask("--no-second-look", "--gain", "1")


@pytest.mark.parametrize(
    "arguments", [("--rule", "best"), ("--false-keep", "0.9"), ("--gain", "nan")]
)
def test_a_wrong_option_is_refused_before_any_run(toy, ask, arguments):
    with pytest.raises(UsageError):
        ask(*arguments)
    assert toy.count("runs") == 0
