import signal

import pytest

from tests.scripted_model import HANG, Fault
from tests.toy import BETTER, POLISHED, SOLVER, WORSE, Toy, wait_until

SLOW = "import time\n" + SOLVER.replace("sum(range(SPIN))", "time.sleep(0.03)")


def touch(toy, flag):
    (toy.root / "flags" / flag).touch()


def interventions(round):
    return [(each.kind, each.detail) for each in round.interventions]


@pytest.mark.parametrize("flag", ["PAUSE", "STOP"])
def test_no_round_starts_under_an_off_switch_until_it_is_cleared(toy, serve, flag):
    toy.use(serve([BETTER]))
    toy.rsi("flag", flag.lower(), "on")
    assert flag in toy.rsi("run").stderr
    assert toy.play() is None
    assert list(toy.json("status")["flags"]) == [flag]
    toy.rsi("resume")
    assert toy.play().number == 1


def test_pause_lets_the_round_finish_and_starts_no_other(toy, serve):
    toy.use(serve(lambda _: touch(toy, "PAUSE") or BETTER))
    toy.rsi("run", "--for", "1h")
    assert toy.outcomes == ["kept"]


@pytest.mark.parametrize("how", ["flag", signal.SIGTERM, signal.SIGINT])
def test_a_stop_ends_a_call_in_flight_and_the_round_resumes(toy, serve, how):
    server = serve([HANG, BETTER])
    toy.use(server)
    process = toy.start("run", "--rounds", 5)
    assert server.asked.wait(60)
    touch(toy, "STOP") if how == "flag" else process.send_signal(how)
    assert "will resume" in process.communicate(timeout=60)[1]
    assert (process.returncode, toy.outcomes) == (0, [])

    (toy.root / "flags/STOP").unlink(missing_ok=True)
    assert (toy.play().number, toy.outcomes) == (1, ["kept"])
    assert toy.count("runs", "purpose = 'reading'") == 24


def test_a_stop_in_the_gate_repeats_no_run_and_asks_the_model_nothing_more(tmp_path, serve):
    toy, server = Toy(tmp_path, SLOW), serve([BETTER])
    toy.use(server)
    toy.configure(budget={"runs_per_round": 300})
    process = toy.start("run")
    wait_until(lambda: toy.count("runs", "purpose = 'gate'"))
    process.terminate()
    process.communicate()
    asked, practised = len(server.requests), toy.count("runs", "purpose = 'practice'")

    assert toy.play().outcome == "kept"
    assert (len(server.requests), toy.count("runs", "purpose = 'practice'")) == (asked, practised)
    twice = "SELECT 1 FROM runs WHERE purpose = 'gate' GROUP BY tree, seed HAVING count(*) > 1"
    assert not toy.rows(twice)


def test_a_misspelt_flag_is_reported_and_nothing_runs(toy):
    touch(toy, "stop.txt")
    assert "rename it to STOP" in toy.rsi("run", status=2).stderr
    assert "flags/stop.txt" in toy.rsi("status").stdout
    assert "nearest is NO_KEEP" in toy.rsi("flag", "NOKEEP", "on", status=2).stderr


def test_no_keep_judges_and_records_but_tags_nothing(toy, serve):
    server = serve([BETTER])
    toy.use(server)
    touch(toy, "NO_KEEP")
    round = toy.play()
    assert (round.outcome, round.verdict.kept, toy.tags) == ("held", True, ["v0"])
    assert interventions(round) == [("flag", "NO_KEEP")]
    assert "NO_KEEP" in toy.workspace.rules.read_text()
    assert "NO_KEEP" in server.requests[0].prompt

    toy.rsi("flag", "NO_KEEP", "off")
    assert toy.play().outcome == "kept"
    assert toy.record["generations"][1]["decided_rounds"] == 2
    assert "NO_KEEP" not in toy.workspace.rules.read_text()


def test_no_second_look_changes_the_rule(toy, serve):
    toy.use(serve([WORSE]))
    assert toy.play().resolution.second_mde
    touch(toy, "NO_SECOND_LOOK")
    assert toy.play().resolution.second_mde is None


def test_a_steer_reaches_the_next_brief_once_and_marks_the_keep_as_assisted(toy, serve):
    server = serve([BETTER])
    toy.use(server)
    toy.rsi("steer", "Look at AIM")
    assert interventions(toy.play()) == [("steer", "Look at AIM")]
    assert "Look at AIM" in server.requests[0].prompt

    server = serve([POLISHED])
    toy.use(server)
    toy.play()
    assert "Look at AIM" not in server.requests[0].prompt
    assert toy.record["generations"][1]["unassisted"] is False


def test_a_keep_that_nothing_reached_is_unassisted(toy, serve):
    toy.use(serve([BETTER]))
    toy.play()
    assert toy.record["generations"][1]["unassisted"] is True


def test_submit_gates_the_users_own_edit(toy):
    assert "edit it first" in toy.rsi("submit", status=2).stderr
    toy.edit("solver/solve.py", "AIM = 0.0", "AIM = -0.3")
    assert toy.rsi("submit").stdout.startswith("No candidate")
    toy.edit("solver/solve.py", "AIM = -0.3", "AIM = 0.3")
    assert toy.rsi("submit", "-m", "By hand").stdout.startswith("Kept as v1")
    kept = toy.record["generations"][1]
    assert (kept["changes"], kept["unassisted"]) == (["By hand"], False)
    assert toy.git("status", "--porcelain", "solver") == ""


def test_an_edit_made_before_a_keep_is_submitted_on_top_of_it(toy, serve):
    toy.use(serve([BETTER]))
    toy.edit("solver/solve.py", "POLISH = 0.0", "POLISH = 0.2")
    toy.play()
    toy.rsi("submit")
    both = SOLVER.replace("AIM = 0.0", "AIM = 0.3").replace("POLISH = 0.0", "POLISH = 0.2")
    assert toy.git("show", "v2:solver/solve.py") == both.strip()
    assert (toy.root / "solver/solve.py").read_text() == both


def test_revert_makes_a_new_generation_and_moves_no_tag(toy, serve):
    toy.use(serve([BETTER]))
    toy.play()
    before = toy.git("rev-parse", "v0", "v1")
    toy.use(serve([Fault(402)]))
    toy.rsi("run", status=1)
    touch(toy, "STOP")

    assert toy.rsi("revert", "v0").stdout == "Reverted as v2: back to the files of v0\n"

    assert toy.git("rev-parse", "v0", "v1") == before
    assert toy.git("rev-parse", "v2:solver") == toy.git("rev-parse", "v0:solver")
    assert (toy.root / "solver/solve.py").read_text() == SOLVER
    assert toy.outcomes == ["kept", "abandoned", "reverted"]
    assert toy.record["generations"][2]["kind"] == "revert"
    assert "v0 to v2" in toy.rsi("revert", "v9", status=2).stderr


def test_a_writer_waits_for_the_round_and_says_so_while_readers_do_not(toy, serve):
    server = serve([HANG])
    toy.use(server)
    running = toy.start("run")
    assert server.asked.wait(60)
    waiting = toy.start("rescore", "v0", "--runs", 2)
    assert f"process {running.pid}" in waiting.stderr.readline()

    toy.rsi("steer", "No hurry")
    assert f"round 1 is under way (process {running.pid})" in toy.rsi("status").stdout
    assert toy.count("rescores") == 0
    running.terminate()
    running.communicate()
    waiting.communicate()
    assert (waiting.returncode, toy.count("rescores")) == (0, 1)
