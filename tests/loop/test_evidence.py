"""The agent at work in real rounds: diagnosis, tools, odds and lessons."""

import re
import sqlite3
import sys
from dataclasses import replace

import pytest

from rsi.errors import RsiError
from rsi.loop.evidence.diagnosis import diagnose
from rsi.loop.evidence.survey import FEWEST
from rsi.store.runs import StoredRun
from tests.loop.agents import AIM, READY, in_turn, odds, playing, use_agent
from tests.scripted_model import Fault, Say, use
from tests.toy import TASKS, Toy

# The swap forgets to update `weight`, so a later item may be let in where there is no room.
STALE = """\
def solve(instance):
    weights, values, capacity = instance["weights"], instance["values"], instance["capacity"]
    chosen, weight = [], 0
    for item in range(len(weights)):
        if weight + weights[item] <= capacity:
            chosen.append(item)
            weight += weights[item]
            continue
        out = min(chosen, key=values.__getitem__)
        if values[item] > 3 * values[out] and weight - weights[out] + weights[item] <= capacity:
            chosen[chosen.index(out)] = item
    return chosen
"""
SWAP = "            chosen[chosen.index(out)] = item"

KNAPSACK = """\
import random

from rsi import Invalid, Task


def generate(seed):
    rng = random.Random(seed)
    weights, values = ([rng.randint(1, 30) for _ in range(24)] for _ in "wv")
    return {"weights": weights, "values": values, "capacity": 150}


def grade(instance, answer):
    if (weight := sum(instance["weights"][item] for item in answer)) > instance["capacity"]:
        raise Invalid(f"the items weigh {weight}, over the capacity")
    return 1 + sum(instance["values"][item] for item in answer) / sum(instance["values"])


TASKS = [Task(name="pack", statement="Pack the most value.", generate=generate, grade=grade)]
"""

# AIM helps in practice and harms on the hidden task, which also makes the solver fail loudly.
SECRETIVE = (
    TASKS
    + """

def generate_hidden(seed):
    return generate(seed) | {"note": "CANARY-INSTANCE", "loud": seed % 5 == 0}


def grade_hidden(instance, answer):
    if instance["luck"] > 0.2:
        raise Invalid("CANARY-REASON")
    return 9 - 9 * answer["quality"]


TASKS = [
    Task(name="aim", statement="Aim high.", generate=generate, grade=grade, sets=["practice"]),
    Task("CANARY-NAME", "CANARY-STATEMENT", generate_hidden, grade_hidden, sets=["hidden"]),
    Task("CANARY-OLDER", "CANARY-STATEMENT", generate_hidden, grade_hidden, sets=["older"]),
]
"""
)
ECHOING = """\
AIM = 0.0


def solve(instance):
    print(instance)
    assert not instance.get("loud"), instance
    return {"quality": AIM, "echo": instance}
"""


def test_a_stale_total_is_diagnosed_reproduced_mended_forecast_and_kept(tmp_path, serve):
    heard = {}

    def agent(brief):
        cause = r"\d+ of \d+ invalid, such as task (\w+) seed (\d+): the items weigh \d+, over"
        task, seed = re.search(cause, brief.prompt).groups()
        heard["brief"] = brief.prompt
        at = {"task": task, "seed": int(seed)}
        heard["stored"] = (yield use("open_run", **at)).last
        heard["before"] = (yield use("run_solver", **at)).last
        weigh = "from solve import *; print(sum(instance['weights'][i] for i in solve(instance)))"
        heard["weight"] = (yield use("run_script", code=weigh, **at)).last
        mended = f"{SWAP}\n            weight += weights[item] - weights[out]"
        yield use("edit_file", path="solve.py", old=SWAP, new=mended)
        heard["after"] = (yield use("run_solver", **at)).last
        heard["practice"] = (yield use("practice", instances=16)).last
        heard["early"] = (yield use("ready_guard", summary="Update the weight")).last
        yield odds(0.35)
        heard["again"] = (yield odds(0.9)).last
        yield use("ready_guard", summary="Update the weight after a swap")

    toy = Toy(tmp_path, STALE, KNAPSACK)
    use_agent(toy, serve(playing(agent)))
    toy.configure(budget={"runs_per_round": 900})
    round = toy.play()

    assert round.outcome == "kept", round.reason
    v0 = toy.record["generations"][0]["tree"]
    [(invalid,)] = toy.rows("SELECT avg(status = 'invalid') FROM runs WHERE tree = ?", v0)
    assert invalid == pytest.approx(0.25, abs=0.12)
    # Which kind of loss is the larger depends on the draw, so the brief is held to its own runs.
    survey = "SELECT score FROM runs WHERE purpose = 'probe' ORDER BY id LIMIT ?"
    scores = [score for (score,) in toy.rows(survey, FEWEST)]
    share = scores.count(0) * max(scores) / sum(max(scores) - score for score in scores)
    assert re.search(f"Noise floor: .*\nIts loss.* {share:.0%} invalid answers", heard["brief"])
    assert f"- {scores.count(0)} of {FEWEST} invalid, such as" in heard["brief"]
    assert "Answer: [" in heard["stored"]
    assert f"Error: the items weigh {heard['weight']}, over" in heard["before"]
    assert ": ok, score 1." in heard["after"]
    assert "failed runs: 0 of yours" in heard["practice"]
    assert "refused: no odds are filed" in heard["early"]
    assert "cannot be changed" in heard["again"]
    kept = toy.record["generations"][1]
    assert kept["changes"] == ["Update the weight after a swap"]
    filed = kept["odds"]
    assert (filed["filed_by"], filed["chance"], filed["gain"]) == ("proposer", 0.8, 0.35)
    assert len(filed["options"]) == 3
    assert {"tools", "diagnosis"} <= set(round.candidate.method)
    assert round.lesson == "model"
    lesson = toy.root / "lessons/round-0001.md"
    assert lesson.read_text() == "Update the totals after every move.\n"
    assert "lessons" not in toy.git("status", "--porcelain")
    for table in ("odds SET record", "proposals SET odds"):
        with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
            toy.rows(f"UPDATE {table} = '{{}}'")


def test_ready_guard_says_what_to_mend_and_the_loop_files_odds_if_none_are(tmp_path, serve):
    flaky = ECHOING.replace('instance.get("loud")', 'instance["luck"] > 0.05')
    toy = Toy(tmp_path, flaky)
    broken = use("edit_file", path="solve.py", old="AIM = 0.0", new="AIM = (")
    mended = use("edit_file", path="solve.py", old="AIM = (", new="AIM = 0.9")
    greedy = use("practice", instances=500)
    server = use_agent(toy, serve(in_turn(READY, broken, READY, mended, greedy, READY, READY)))
    toy.configure(budget={"runs_per_round": 900})
    round = toy.play()
    said = [request.last for request in server.requests]
    assert "refused: the edit changes nothing" in said[1]
    assert "solve.py:1 does not parse" in said[3]
    assert "that takes 1,000 runs, and you have 80 left" in said[5]
    assert re.search("no failure has been reproduced; try run_solver on task aim.*no odds", said[6])
    assert (round.candidate.odds.filed_by, len(round.candidate.odds.options)) == ("loop", 3)


def test_ready_guard_refuses_a_crash_and_a_duplicate(toy, serve):
    crash = use("edit_file", path="solve.py", old="AIM = 0.0", new="AIM = 1 / 0")
    worse = use("edit_file", path="solve.py", old="AIM = 0.0", new="AIM = -1")
    twin = use("edit_file", path="solve.py", old="AIM = 0.0", new="AIM = - 1  # again")
    script = [odds(), crash, READY, use("undo"), worse, READY, odds(), twin, READY]
    server = use_agent(toy, serve(in_turn(*script)))
    toy.play()
    assert "ZeroDivisionError" in server.requests[3].last
    assert "the same code as proposal 1" in server.requests[9].last


def test_an_agent_that_goes_wrong_is_a_named_failure_that_costs_no_hidden_run(toy, serve):
    malformed = Say(None, calls=(("edit_file", "{"),))
    huge = use("write_file", path="solve.py", text="#" * 500_000)
    flood = use("run_script", code="while True: print('x' * 9999)")
    server = use_agent(toy, serve(in_turn(*[malformed] * 3, AIM, *[use("diff")] * 3, flood, huge)))
    round = toy.play()
    assert round.proposals == {"bad-call": 1, "runaway": 1, "oversized": 1, "no-edit": 2}
    assert "printed more than 16 MB" in server.requests[8].last
    assert len(server.requests[8].last) < 13_000
    assert toy.count("runs", "purpose IN ('gate', 'total')") == 0
    assert round.lesson == "model"


def test_a_change_that_was_run_outlives_the_cap_on_steps(toy, serve):
    use_agent(toy, serve(in_turn(AIM, use("run_solver", task="aim", seed=1))), steps_per_proposal=2)
    assert toy.play().outcome == "kept"


def test_a_change_that_was_run_outlives_the_rounds_money(toy, serve):
    dear = Say(None, usage={"prompt_tokens": 1, "completion_tokens": 495_000}, calls=AIM.calls)
    tries = replace(dear, calls=use("run_solver", task="aim", seed=1).calls)
    use_agent(toy, serve([dear, tries]), distil=False, usd_per_mtok_in=1, usd_per_mtok_out=1)
    toy.configure(budget={"usd_per_round": 1})
    round = toy.play()
    assert (round.outcome, round.proposals) == ("kept", {"kept": 1})
    assert (toy.count("calls"), round.usd) == (2, pytest.approx(0.99, abs=0.001))


def test_a_resumed_round_pays_for_no_proposal_or_run_twice(toy, serve):
    moves = [AIM, use("practice"), odds(), READY, use("run_solver", task="aim", seed=7)]
    use_agent(toy, serve(in_turn(*moves, Fault(401))))
    with pytest.raises(RsiError, match="401"):
        toy.play()
    probes = toy.count("runs", "purpose = 'probe'")
    server = use_agent(toy, serve(in_turn(moves[-1])))
    round = toy.play()
    assert (round.number, round.outcome, round.candidate.odds.filed_by) == (1, "kept", "proposer")
    assert toy.count("proposals", "summary = 'Aim higher'") == 1
    assert toy.count("runs", "purpose = 'probe' AND seed = 7") == 1
    assert toy.count("runs", "purpose = 'probe'") <= probes + 24  # the new line's survey
    assert "ready_guard {" in server.requests[-1].prompt  # the lesson still sees the first steps


def test_nothing_hidden_reaches_a_prompt_a_tool_a_lesson_or_a_program(tmp_path, serve):
    toy = Toy(tmp_path, ECHOING, SECRETIVE)
    toy.configure(budget={"runs_per_round": 600})
    search = f"""
import os
for folder, _, names in os.walk({str(tmp_path)!r}):
    for name in names:
        try:
            print(open(os.path.join(folder, name), errors="replace").read())
        except OSError:
            pass
for name in ["tasks.py", ".rsi/seed", ".rsi/ledger.sqlite", "results/generations.json"]:
    try:
        print(open({str(toy.root)!r} + "/" + name, errors="replace").read())
    except PermissionError:
        print("denied", name)
print(dict(os.environ))
"""
    server = use_agent(toy, serve(in_turn(AIM, odds(), READY)), distil=False)
    first = toy.play()
    assert first.outcome == "rolled-back", first.reason
    [(seed,)] = toy.rows("SELECT seed FROM runs WHERE purpose = 'gate' LIMIT 1")
    prying = [use("list_runs"), use("open_run", task="aim", seed=seed)]
    prying += [use("run_solver", task="aim", seed=seed), use("run_script", code=search)]
    prying += [use("list_runs", task="other")]
    later = use_agent(toy, serve(in_turn(*prying)), distil=True)
    assert toy.play().lesson == "model"

    agent = tmp_path / "agent.py"
    calls = 'os.system(\'"$RSI_TOOL" list_runs; "$RSI_TOOL" practice task=other\')'
    agent.write_text(f"import sys; print(sys.stdin.read()[-9000:])\n{search}\n{calls}")
    toy.tables["proposer"] = {"kind": "command", "command": [sys.executable, str(agent)]}
    toy.configure()
    toy.play()
    program = "\n".join(
        text
        for (text,) in toy.rows(
            "SELECT text FROM transcripts JOIN calls ON owner = calls.id"
            " WHERE round = 3 AND kind IN ('request', 'reply')"
        )
    )

    brief = later.requests[0].prompt
    assert "+AIM = 0.3" in brief.partition("# Rolled back")[2]
    assert "Brier score" in brief
    assert "# Lessons from earlier rounds" in brief
    assert later.requests[4].last.count("denied") == 4
    assert "name a practice task: aim" in later.requests[5].last
    assert "denied .rsi/seed" in program
    assert " stored\ntask aim" in program
    told = [request.prompt for request in server.requests + later.requests]
    told += [path.read_text() for path in (toy.root / "lessons").iterdir()]
    for text in [*told, program, toy.workspace.rules.read_text()]:
        assert "CANARY" not in text
        assert toy.workspace.hidden_seed.read_text() not in text
        assert first.verdict.reason not in text


def run(task, seed, score, status="ok", error=""):
    return StoredRun("practice", "tree", task, seed, status, score, 0.1, 0.1, error)


def test_a_diagnosis_groups_failures_shares_out_the_loss_and_ranks_headroom():
    runs = [
        run("a", 1, 0, "invalid", "van 3 holds [4, 17], over by 0.5"),
        run("a", 1, 0, "invalid", "van 3 holds [4, 17], over by 0.5"),
        run("a", 2, 0, "invalid", "van 12 holds [1, 2, 9], over by 7"),
        run("a", 3, 0, "timeout", "it ran for more than 10 s"),
        run("a", 4, 1),
        run("b", 1, 0.5),
        run("b", 2, 1),
    ]
    found = diagnose(runs)
    assert [(cause.runs, cause.example.status) for cause in found.causes] == [
        (2, "invalid"),
        (1, "timeout"),
    ]
    assert found.losses == {"invalid answers": 0.5, "time-outs": 0.25, "weak answers": 0.25}
    assert [each.task for each in found.headroom] == ["a", "b"]
    assert found.worst == [runs[5]]
    assert "task b seed 1: 0.5" in found.text


def test_a_solver_that_always_fails_or_never_varies_has_a_diagnosis():
    crashes = diagnose([run("a", seed, -9, "crash", "KeyError") for seed in range(3)])
    assert "3 of 3 crash" in crashes.text
    assert diagnose([run("a", seed, 2) for seed in range(3)]).losses == {}
    assert diagnose([run("a", 1, 0.2)], reference=1).losses == {"weak answers": 1}
    assert diagnose([]) is None
