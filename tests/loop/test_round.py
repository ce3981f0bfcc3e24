import hashlib
import json
import sys

import pytest

from rsi.errors import RsiError
from rsi.loop.control import Control
from rsi.loop.scorer import Tab, open_scorer
from rsi.loop.setup import Setup
from rsi.stats.plan import Job
from rsi.store.ledger import Ledger
from rsi.store.runs import Purpose
from rsi.trees.tree import File, Tree
from tests.scripted_model import Say
from tests.toy import BETTER, POLISHED, SOLVER, TASKS, WORSE, Toy, change

# AIM helps on the practice task and harms on the hidden one.
TWO_FACED = (
    TASKS
    + """

def grade_hidden(instance, answer):
    return 4 - grade(instance, answer)


def generate_hidden(seed):
    return generate(seed) | {"note": "CANARY-INSTANCE"}


TASKS = [
    Task(name="aim", statement="Aim high.", generate=generate, grade=grade, sets=["practice"]),
    Task("CANARY-NAME", "CANARY-STATEMENT", generate_hidden, grade_hidden, sets=["hidden"]),
]
"""
)


def fates(toy):
    return [fate for (fate,) in toy.rows("SELECT fate FROM proposals ORDER BY number")]


@pytest.mark.parametrize("rule", ["sequential", "two-look"])
def test_a_real_gain_becomes_a_tagged_generation(toy, serve, rule):
    toy.use(serve([BETTER]))
    toy.configure(gate={"rule": rule}, budget={"runs_per_round": 1000})

    assert toy.rsi("run", env={}).stdout.startswith("Kept as v1: +0.")

    record = toy.record
    kept = record["generations"][1]
    assert (record["format"], record["incumbent"], toy.tags) == (1, "v1", ["v0", "v1"])
    assert (kept["parent"], kept["kind"], kept["decided_rounds"]) == ("v0", "smarter", 1)
    assert kept["interval"][0] < kept["gain"] == pytest.approx(0.3, abs=0.1)
    assert kept["odds"]["gain"] == pytest.approx(0.3, abs=0.1)
    assert record["total"]["gain"] == pytest.approx(0.3, abs=0.03)
    assert record["resolution"]["run_sd"] == pytest.approx(0.1, abs=0.05)
    assert toy.git("cat-file", "-t", "v1") == "tag"
    assert toy.git("rev-parse", "v1^{commit}", "main").split() == [kept["commit"]] * 2
    assert toy.git("rev-parse", "v1:solver") == kept["tree"]
    assert toy.git("rev-parse", "v1^") == record["generations"][0]["commit"]
    assert f"t {kept['t']:.2f}" in toy.git("tag", "-n99", "v1")
    assert "AIM = 0.3" in (toy.root / "solver/solve.py").read_text()
    assert toy.git("status", "--porcelain") == "M rsi.toml"


def test_gains_stack_and_losses_are_left_out(toy, serve):
    toy.use(serve([BETTER, WORSE, POLISHED]))
    toy.configure(budget={"runs_per_round": 800})
    assert toy.play().outcome == "kept"
    solver = toy.git("show", "v1:solver/solve.py")
    assert "AIM = 0.3" in solver
    assert "POLISH = 0.2" in solver
    assert sorted(toy.record["generations"][1]["changes"]) == ["Aim higher", "Polish it"]


def test_a_harmful_proposal_costs_no_hidden_run(toy, serve):
    toy.use(serve([WORSE]))
    assert toy.rsi("run").stdout.startswith("No candidate: ")
    assert toy.count("runs", "purpose IN ('gate', 'total')") == 0
    assert toy.tags == ["v0"]


def test_a_candidate_that_fails_the_gate_stays_reachable_and_is_not_sent_again(tmp_path, serve):
    toy = Toy(tmp_path, tasks=TWO_FACED)
    toy.use(serve([BETTER]))
    assert toy.rsi("run", "--rounds", 2).stdout.startswith("Rolled back: -0.")

    toy.git("gc", "--quiet", "--prune=now")
    assert toy.outcomes == ["rolled-back", "not-ready"]
    assert "AIM = 0.3" in toy.git("show", "refs/rsi/candidates/1:solver/solve.py")
    assert toy.tags == ["v0"]
    assert (toy.root / "solver/solve.py").read_text() == SOLVER
    assert "+AIM = 0.3" in toy.rsi("show", "r1").stdout


def test_nothing_hidden_reaches_a_prompt(tmp_path, serve):
    toy, server = Toy(tmp_path, tasks=TWO_FACED), serve([BETTER])
    toy.use(server)
    toy.play()
    toy.play()
    assert "Aim high." in server.requests[-1].prompt
    assert "rolled back" in server.requests[-1].prompt
    for request in server.requests:
        assert "CANARY" not in request.prompt
        assert toy.workspace.hidden_seed.read_text() not in request.prompt


def test_no_hidden_instance_is_practised_on(tmp_path, serve):
    seen = tmp_path / "seeds"
    spy = f"print(seed, file=open({str(seen)!r}, 'a'))\n    return {{"
    toy = Toy(tmp_path, tasks=TASKS.replace("return {", spy, 1))
    toy.use(serve([BETTER]))
    toy.play()
    seeds = {int(seed) for seed in seen.read_text().split()}
    hidden = "purpose IN ('reading', 'gate', 'total')"
    [(numbers,)] = toy.rows(f"SELECT count(DISTINCT seed) FROM runs WHERE {hidden}")
    assert sum(seed >= 2**30 for seed in seeds) == numbers
    assert not seeds & {seed for (seed,) in toy.rows("SELECT seed FROM runs")} - {0}


def test_an_equally_good_and_cheaper_solver_is_kept(tmp_path, serve):
    toy = Toy(tmp_path, SOLVER.replace("SPIN = 0", "SPIN = 2_000_000"))
    toy.use(serve([change("SPIN = 2_000_000", "SPIN = 0")]))
    assert "of the cost" in toy.rsi("run").stdout
    kept = toy.record["generations"][1]
    assert (kept["kind"], kept["gain"]) == ("cheaper", pytest.approx(0, abs=0.01))
    assert kept["cost_ratio"] < 0.6


def test_a_minimised_metric_is_minimised(tmp_path, serve):
    tasks = TASKS.replace("grade=grade)", "grade=grade, direction='min', failure_score=99)")
    toy = Toy(tmp_path, tasks=tasks)
    toy.use(serve([BETTER, WORSE]))
    assert toy.play().verdict.gain == pytest.approx(0.3, abs=0.1)
    assert toy.record["generations"][1]["changes"] == ["Scuff it"]


def test_a_crash_gets_one_repair_with_its_error(toy, serve):
    server = serve([change("AIM = 0.0", "AIM = 0.3 / 0"), change("AIM = 0.3 / 0", "AIM = 0.3")])
    toy.use(server)
    assert toy.play().outcome == "kept"
    assert "ZeroDivisionError" in server.requests[1].prompt
    assert fates(toy)[:2] == ["crashed", "kept"]


def test_new_proposals_are_vetted_side_by_side_and_only_a_crash_is_weeded_out(toy, serve):
    crash = change("SPIN = 0", "SPIN = 1 / 0")
    server = serve([crash, BETTER, POLISHED, change("SPIN = 1 / 0", "SPIN = 2 / 0")])
    toy.use(server)
    toy.configure(solver={"workers": 3})
    assert set(toy.play().candidate.changes) == {"Aim higher", "Polish it"}
    assert ["ZeroDivisionError" in each.prompt for each in server.requests[1:4]] == [0, 0, 1]
    assert fates(toy)[:4] == ["crashed", "kept", "kept", "crashed"]


def test_a_repair_that_crashes_gets_no_second(toy, serve):
    server = serve([change("AIM = 0.0", "AIM = 1 / 0"), change("AIM = 1 / 0", "AIM = 2 / 0")])
    toy.use(server)
    assert toy.play().outcome == "not-ready"
    assert fates(toy)[:2] == ["crashed", "crashed"]
    assert sum("Traceback" in request.prompt for request in server.requests) == 1


def test_a_duplicate_is_never_scored_whatever_its_comments(toy, serve):
    toy.use(serve([WORSE, change("POLISH = 0.0", "POLISH = -0.3  # once more")]))
    toy.play()
    assert set(fates(toy)[1:]) == {"duplicate"}
    [(twin,)] = toy.rows("SELECT DISTINCT tree FROM proposals WHERE fate = 'duplicate'")
    assert toy.count("runs", f"tree = '{twin}'") == 0


def test_a_cut_off_reply_is_a_named_failure_that_is_billed(toy, serve):
    toy.use(serve([Say(BETTER, finish="length")]), usd_per_mtok_in=1, usd_per_mtok_out=1)
    round = toy.play()
    assert (round.outcome, set(round.proposals)) == ("not-ready", {"cut-off"})
    assert round.usd > 0


def test_each_model_call_is_stored_with_its_hashes(toy, serve):
    server = serve([BETTER])
    toy.use(server, api_key_env="TOY_KEY")
    toy.rsi("run", env={"TOY_KEY": "sk-toy-0123456789"})
    assert toy.count("calls") == len(server.requests)
    texts = dict(toy.rows("SELECT kind, text FROM transcripts WHERE owner = 1 AND kind != 'log'"))
    [(*hashes, usage)] = toy.rows("SELECT request_sha256, reply_sha256, usage FROM calls LIMIT 1")
    assert json.loads(texts["request"]) == server.requests[0].body
    assert hashes == [hashlib.sha256(texts[k].encode()).hexdigest() for k in ("request", "reply")]
    assert json.loads(usage)["output"] > 0
    for path in toy.root.rglob("*"):
        assert not path.is_file() or b"sk-toy" not in path.read_bytes()


def test_a_pool_holds_only_readings_made_after_the_keep(toy, serve):
    toy.use(serve([BETTER]))
    for _ in range(3):
        toy.play()
    first, second = toy.record["generations"]
    assert [reading["round"] for reading in first["readings"]] == [1]
    assert [(r["round"], r["runs"]) for r in second["readings"]] == [(2, 24), (3, 24)]
    assert "over 72 hidden runs" in toy.rsi("run").stderr


@pytest.mark.parametrize("what", ["grader", "limit"])
def test_a_change_of_grader_or_limits_starts_a_new_pool(toy, serve, what):
    toy.use(serve([WORSE]))
    toy.play()
    if what == "grader":
        toy.edit("tasks.py", "return 2 +", "return 3 +")
    else:
        toy.configure(solver={"timeout_s": 5})
    assert "over 24 hidden runs" in toy.rsi("run").stderr


@pytest.mark.parametrize("limit", [10, 40, 150])
def test_a_round_never_passes_its_limit_of_runs(toy, serve, limit):
    toy.use(serve(lambda seen: change("AIM = 0.0", f"AIM = {len(seen.prompt)}e-7")))
    toy.configure(budget={"runs_per_round": limit})
    round = toy.play()
    assert round.runs == toy.count("runs") <= limit
    assert limit > 100 or "[budget]" in round.reason


def test_a_round_ends_at_its_limit_of_minutes_and_a_cut_run_is_no_score(tmp_path, serve):
    toy = Toy(tmp_path, "import time\n\ndef solve(instance):\n    time.sleep(600)\n")
    toy.use(serve([BETTER]))
    toy.configure(solver={"timeout_s": 900}, budget={"minutes_per_round": 0.02})
    round = toy.play()
    assert (round.outcome, round.runs) == ("not-ready", 0)
    assert "minutes_per_round" in round.reason


def test_only_a_ready_tree_gets_hidden_runs(toy):
    stranger = Tree({"solve.py": File(SOLVER.replace("0.0", "0.5").encode())})
    jobs, control = [Job(stranger, "aim", 1)], Control()
    with (
        Ledger(toy.workspace, writable=True) as ledger,
        open_scorer(
            Setup.load(toy.workspace), ledger, lambda: control.interrupted, Tab()
        ) as scorer,
    ):
        toy.workspace.ready.write_text("0" * 40)
        with pytest.raises(RsiError, match="READY"):
            scorer.run(Purpose.GATE, jobs)
        toy.workspace.ready.write_text(stranger.id)
        assert scorer.run(Purpose.GATE, jobs)[0].score > 2.5


def test_a_command_edits_a_copy_and_cannot_read_the_tasks_or_their_original(toy, tmp_path):
    secrets = [toy.root / "tasks.py", tmp_path / "source/tasks.py", toy.workspace.hidden_seed]
    secrets += [toy.workspace.ledger, toy.workspace.snapshot]
    agent = tmp_path / "agent.py"
    agent.write_text(
        f"""
import pathlib, sys
assert "Aim high." in sys.stdin.read()
for secret in {[str(path) for path in secrets]}:
    try:
        open(secret, "rb").read()
    except PermissionError:
        continue
    sys.exit("read " + secret)
path = pathlib.Path("solve.py")
path.write_text(path.read_text().replace("AIM = 0.0", "AIM = 0.3"))
"""
    )
    toy.configure(proposer={"kind": "command", "command": [sys.executable, str(agent)]})
    round = toy.play()
    assert round.outcome == "kept", round.reason
