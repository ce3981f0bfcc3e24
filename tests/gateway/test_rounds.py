"""Whole rounds of a solver that calls a scripted model."""

import json

import pytest

from rsi.errors import UsageError
from rsi.loop.conduct import next_round
from rsi.loop.control import Control
from rsi.loop.setup import Setup
from rsi.models.chat import ProviderError
from rsi.store.workspace import Workspace
from tests.gateway.agent_model import PROPOSAL, agent_model
from tests.gateway.parts import ASK, PRICES
from tests.scripted_model import Fault, Say
from tests.toy import BETTER, ONE_SHOT, Toy, rsi

SOLVER = f"""\
import os
{ASK}
AIM = 0.0


def solve(instance):
    ask(f"{{AIM}}")
    return {{"quality": AIM}}
"""
USAGE = {"prompt_tokens": 1000, "completion_tokens": 0}  # $0.001
PAID = Say("ok", usage=USAGE)


@pytest.fixture
def paying(tmp_path, serve):
    def make(script, **tables):
        toy = Toy(tmp_path, SOLVER)
        toy.use(serve([BETTER]))
        toy.configure(**{"solver.model": serve(script).settings(**PRICES)})
        toy.configure(budget={"runs_per_round": 140})
        toy.configure(**tables)
        return toy

    return make


def test_the_agent_is_kept_as_smarter_and_cheaper_and_its_hidden_tasks_stay_hidden(tmp_path, serve):
    agent, proposer = serve(agent_model()), serve([PROPOSAL])
    rsi("init", tmp_path / "agent", "--template", "agent")
    workspace = Workspace(tmp_path / "agent")
    workspace.hidden_seed.write_text("the hidden seed of a test")
    workspace.settings.write_text(
        "[solver]\ntimeout_s = 60\nworkers = 2\n"
        f"[solver.model]\n{agent.toml(**PRICES)}"
        '[tasks]\nsuite = "optimization"\n'
        f"[proposer]\n{proposer.toml(**ONE_SHOT)}"
        "[budget]\nruns_per_round = 230\nusd_per_round = 5\n"
    )
    assert next_round(workspace, Control()).outcome == "kept"

    record = json.loads(workspace.record.read_text())
    first, kept = record["generations"]
    assert (kept["kind"], record["cost_unit"], record["total"]["cost_unit"]) == (
        "both",
        "usd",
        "usd",
    )
    assert kept["cost_per_task"] < first["cost_per_task"] / 2
    told = json.dumps([request.body for request in proposer.requests])
    assert "call 1: scripted" in told
    suite = Setup.load(workspace).suite
    for name in suite.names("hidden"):
        opening = suite.tasks[name].statement.partition("\n")[0]
        assert any(opening in request.prompt for request in agent.requests)
        assert opening not in told
        assert "-" not in name or name not in told


def test_a_gate_that_cannot_be_paid_for_is_not_started_and_its_candidate_waits(paying):
    def script(seen):
        # Once the odds are filed, one call is billed at nearly all that the day allows.
        dear = toy.count("odds") and not toy.count("calls", "usd > 1")
        return Say("ok", usage=USAGE | {"cost": 4.9}) if dear else PAID

    toy = paying(script, budget={"usd_per_round": 100})
    round = toy.play()
    assert (round.outcome, toy.count("runs", "purpose = 'gate'")) == ("waiting", 0)
    assert round.cap.startswith("usd_per_day = 5 ")
    assert toy.count("transcripts", "kind = 'trace'") == toy.count("runs", "purpose != 'reading'")

    toy.configure(budget={"usd_per_day": 10}, gate={"max_usd_per_task": 0.0005})
    assert "$0.001 a task is over the ceiling" in toy.play().reason


def test_money_that_runs_out_ends_the_round_and_is_no_score(paying):
    toy = paying([PAID], budget={"usd_total": 0.005}, solver={"workers": 2})
    round = toy.play()
    assert round.cap.startswith("usd_total")
    assert toy.rows("SELECT DISTINCT status FROM runs") == [("ok",)]
    assert round.usd == pytest.approx(0.001 * round.runs)
    assert 0.003 < round.usd <= 0.005


def test_an_outage_leaves_the_round_open_with_only_whole_runs(paying):
    toy = paying([PAID, PAID, Fault(401)])
    with pytest.raises(ProviderError, match="401"):
        toy.play()
    assert toy.rows("SELECT status, usd FROM runs") == [("ok", 0.001)] * 2


def test_rsi_solve_pays_from_the_same_account(paying, tmp_path):
    toy = paying([PAID])
    (tmp_path / "one.json").write_text('{"luck": 0}')
    assert toy.json("solve", tmp_path / "one.json")["valid"]
    assert toy.rows("SELECT payer, usd FROM calls") == [("solver", 0.001)]


def test_another_model_or_price_starts_a_new_pool_but_another_key_does_not(paying):
    toy = paying([PAID])

    def conditions(**keys):
        toy.configure(**{"solver.model": keys})
        return Setup.load(toy.workspace).conditions

    assert conditions() == conditions(api_key_env="OTHER_KEY", timeout_s=5)
    assert len({conditions(), conditions(model="newer"), conditions(usd_per_mtok_in=2)}) == 3


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('[solver]\nmodel = "gpt"', r"write \[solver.model\]"),
        ("[solver.model]\nmax_tokens = 0", r"\[solver.model\] max_tokens"),
        ('[solver.model]\nkind = "command"', "'anthropic'"),
        ("[[solver.other_models]]", "needs a first model"),
    ],
)
def test_a_mistake_in_the_models_table_is_named(tmp_path, text, advice):
    (tmp_path / "rsi.toml").write_text(text)
    with pytest.raises(UsageError, match=advice):
        Setup.load(Workspace(tmp_path))
