import socket

import pytest

from tests.scripted_model import Fault
from tests.toy import BETTER, POLISHED, SOLVER, Toy, change


def complaint(toy, *arguments, status):
    """The one line that a failure ends in."""
    lines = toy.rsi(*arguments, status=status).stderr.splitlines()
    assert [line for line in lines if line.startswith("rsi: ")] == lines[-1:]
    return lines[-1]


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_missing_key_is_named_before_anything_is_spent(toy, serve, command):
    toy.use(serve([BETTER]), api_key_env="NO_SUCH_KEY")
    assert "NO_SUCH_KEY" in complaint(toy, command, status=2)
    assert toy.count("runs", "round IS NOT NULL") == toy.count("calls") == 0


def test_a_dead_server_loses_nothing_and_the_round_resumes(toy, serve):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        toy.configure(proposer={"kind": "openai", "model": "m", "base_url": url})
        assert "127.0.0.1" in complaint(toy, "run", status=1)
    assert "round 1 was interrupted" in toy.rsi("status").stdout

    toy.use(serve([BETTER]))
    assert (toy.play().number, toy.tags) == (1, ["v0", "v1"])
    assert toy.count("runs", "purpose = 'reading'") == 24


def test_an_outage_in_mid_round_pays_for_no_proposal_twice(toy, serve):
    toy.use(serve([BETTER, Fault(402, "no credit")]))
    assert "credit" in complaint(toy, "run", status=1)
    toy.use(serve([POLISHED]))
    toy.play()
    assert sorted(toy.record["generations"][1]["changes"]) == ["Aim higher", "Polish it"]


@pytest.mark.parametrize("broken", ["answer['missing']", "float('nan')"])
def test_a_grader_that_breaks_on_a_proposal_stops_the_round_and_is_no_score(toy, serve, broken):
    toy.use(serve([BETTER]))
    trap = f"    if answer['quality']:\n        return {broken}\n    noise ="
    toy.edit("tasks.py", "    noise =", trap)
    assert "task 'aim'" in complaint(toy, "run", status=1)
    assert toy.outcomes == ["failed"]
    assert toy.count("runs", "status != 'ok'") == 0

    toy.edit("tasks.py", trap, "    noise =")
    assert toy.play().outcome == "kept"


def test_a_command_that_always_fails_is_a_failure(toy):
    toy.configure(
        proposer={"kind": "command", "command": ["sh", "-c", "echo log in first; exit 3"]}
    )
    assert "log in first" in complaint(toy, "run", status=1)


def test_proposals_outlive_a_change_of_tasks_under_an_interrupted_round(toy, serve):
    toy.use(serve([BETTER, Fault(402)]))
    toy.rsi("run", status=1)
    toy.edit("tasks.py", "return 2 +", "return 3 +")
    toy.use(serve(["I have no idea."]))
    toy.play()
    assert toy.outcomes == ["abandoned", "kept"]


def test_a_solver_that_always_fails_is_pointed_out(tmp_path, serve):
    toy = Toy(tmp_path, "import no_such_module\n" + SOLVER)
    toy.use(serve(["Summary: Mend it\n" + change("import no_such_module", "", "It is not there")]))
    assert "v0 failed every run; `rsi check` shows why" in toy.rsi("run").stderr
    assert toy.rows("SELECT summary, reasoning FROM proposals")[0] == ("Mend it", "It is not there")


def test_wrong_settings_spend_nothing(toy):
    toy.configure(budget={"runs_per_rund": 5})
    assert "'runs_per_round'" in complaint(toy, "run", status=2)
    assert toy.count("rounds") == 0
    assert "runs_per_rund" in toy.rsi("status").stdout


def test_a_folder_that_is_no_workspace_is_named(toy):
    toy.root = toy.root.parent
    assert "rsi init" in complaint(toy, "status", status=2)
