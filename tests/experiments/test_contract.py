import json
import re

import pytest

from rsi.experiments.manifest import STATEMENTS
from tests.experiments.parts import PAID, edit, run, solvers, stages
from tests.toy import SOLVER, TASKS, Toy

OTHERS = """

def better(instance):
    return {"quality": 0.3}


def borderline(instance):
    return {"quality": 0.1}


def broken(instance):
    return None


def dawdling(instance):
    import os, time

    time.sleep(0.03 * (os.urandom(1)[0] % 2))
    return {"quality": 0.3}


def asking(instance):
    import json, os, urllib.request

    body = {"model": os.environ["RSI_MODEL"], "messages": [{"role": "user", "content": "Aim?"}]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urllib.request.urlopen(url, json.dumps(body).encode()) as reply:
        return {"quality": float(json.load(reply)["choices"][0]["message"]["content"])}
"""


@pytest.fixture
def toy(tmp_path):
    """Its noise is bounded, and less than any interval's reach, so no seed changes a verdict."""
    return Toy(tmp_path, SOLVER + OTHERS, TASKS.replace("gauss(0, 0.02)", "uniform(-0.005, 0.005)"))


@pytest.fixture(scope="module")
def unfrozen(tmp_path_factory):
    return Toy(tmp_path_factory.mktemp("unfrozen"), SOLVER + OTHERS)


def freeze(toy, name="claim", status=0):
    return toy.rsi("experiment", "freeze", name, status=status)


def refusal(toy, *arguments):
    return toy.rsi("experiment", *arguments, status=2).stderr


def entry(function, **others):
    return {"solver": {"entry": f"solve.py:{function}"}, **others}


def test_each_arm_gets_the_verdict_of_its_interval_and_repeats_are_no_samples(toy):
    arms = {
        "borderline": entry("borderline", secondary=True),
        "broken": entry("broken", secondary=True),
    }
    solvers(toy, arms=arms, full={"repeats": 2})
    freeze(toy)
    result = run(toy, "claim")
    assert [f["verdict"] for f in result["findings"]] == ["SUPPORTED", "INCONCLUSIVE", "REJECTED"]
    assert result["verdict"] == "SUPPORTED"
    low, high = result["findings"][0]["summary"]["interval"]
    assert low < 0.3 < high
    assert result["findings"][0]["summary"]["pairs"] == 12
    assert toy.count("runs", "purpose = 'experiment'") == 4 * (4 + 12 * 2)

    toy.rows("DELETE FROM experiment_units")  # as if killed with the runs made, and not yet paired
    resumed = run(toy, "claim")
    first, second = (each["versions"][0]["outcome"].pop("at") for each in (result, resumed))
    assert first != second  # an outcome bears the time at which it was reached
    assert resumed == result
    assert toy.count("runs") == 4 * (4 + 12 * 2)


def test_repeats_that_end_out_of_order_are_paired_alike_on_resuming(toy):
    toy.configure(solver={"workers": 2})
    sizes = {"instances": 2, "repeats": 4}
    solvers(toy, arms={"after": entry("dawdling")}, pilot=sizes, full=sizes, gate={"pairs": 2})
    freeze(toy)
    first = stages(run(toy, "claim"))
    toy.rows("DELETE FROM experiment_units")
    assert stages(run(toy, "claim")) == first


def test_a_solver_that_fails_quickly_saves_no_time(toy):
    solvers(toy, metric="time", arms={"after": entry("broken")})
    freeze(toy)
    assert "no measurable pair was formed (after gave no valid" in run(toy, "claim")["reason"]


def test_a_pinned_model_is_charged_to_the_experiment_and_must_be_called(toy, serve):
    server = serve(["0.3"])
    models = {
        "large": server.settings(max_tokens=10, **PAID),
        "idle": server.settings(model="never asked"),
    }
    arms = {"after": entry("asking", model="large"), "deaf": entry("better", model="idle")}
    solvers(toy, models=models, arms=arms, pilot={"usd": 0.1})
    freeze(toy)
    result = run(toy, "claim")
    asking, deaf = result["findings"]
    assert (asking["summary"]["pairs"], deaf["undelivered"]) == (4, 4)
    assert stages(result)[0]["calls"] == len(server.requests) == 4
    assert result["usd"] > 0
    assert "against $0.00 authorised" in result["reason"]


def test_freezing_commits_the_manifest_with_its_hashes_and_nothing_else(toy):
    solvers(toy)
    (toy.root / "notes.txt").write_text("mine")
    toy.git("add", "notes.txt")
    said = " ".join(freeze(toy).stdout.split())
    assert "8 runs planned" in said
    assert "24 runs planned" in said
    assert "100% for SUPPORTED" in said
    committed = toy.git("show", "--name-only", "--format=%s").split("\n")
    assert committed == ["Freeze claim", "", "experiments/claim.lock", "experiments/claim.toml"]
    hashes = json.loads(toy.git("show", "HEAD:experiments/claim.lock"))["sha256"]
    assert {"manifest", "analysis", "harness", "tasks and graders", "arm after"} <= hashes.keys()
    assert toy.git("status", "--short", "experiments", "notes.txt") == "A  notes.txt"
    assert " ".join(freeze(toy, "experiments/claim.toml").stdout.split()) == said
    assert toy.count("runs") == 0


def test_a_change_is_refused_until_it_is_a_numbered_amendment_which_runs_nothing(toy):
    path = solvers(toy)
    assert "not frozen" in refusal(toy, "run", "claim")
    freeze(toy)
    path.write_bytes(b"\xef\xbb\xbf# A remark\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    first = run(toy, "claim")
    assert "has not changed" in refusal(toy, "amend", "claim", "--reason", "None")

    path.write_text(path.read_text(encoding="utf-8-sig"))
    edit(toy, "claim", smallest_effect=0.5)
    toy.edit("tasks.py", "return 2 +", "return 3 +")
    for command in "run", "freeze":
        assert "(smallest_effect, the tasks and graders," in refusal(toy, command, "claim")
    assert "--reason" in refusal(toy, "amend", "claim", "--reason", " ")
    runs = toy.count("runs")
    toy.rsi("experiment", "amend", "claim", "--reason", "It must matter more")
    assert toy.count("runs") == runs
    assert toy.git("log", "-1", "--format=%B") == "Amend claim (1)\n\nIt must matter more"

    second = run(toy, "claim")
    assert [v["outcome"]["verdict"] for v in second["versions"]] == ["SUPPORTED", "REJECTED"]
    old, new = (stages(each)[0]["observations"][0]["unit"] for each in (first, second))
    assert old != new
    report = toy.rsi("experiment", "show", "claim").stdout
    assert "Changed smallest_effect: 0.1 → 0.5" in report
    assert report.index("**REJECTED**") < report.index("**SUPPORTED**")


def test_a_retracted_result_stays_visible_and_is_not_run_again(toy):
    solvers(toy, hypothesis="# <script>x</script> | [a](b)")
    freeze(toy)
    assert "no such result" in refusal(toy, "retract", "claim", "--reason", "Early")
    run(toy, "claim")
    toy.rsi("experiment", "retract", "claim", "--reason", "The grader leaked")
    assert "already withdrawn" in refusal(toy, "retract", "claim", "--reason", "Twice")
    assert "withdrawn" in refusal(toy, "run", "claim")
    assert "claim: SUPPORTED, withdrawn" in toy.rsi("experiment", "show").stdout
    toy.rsi("experiment", "amend", "claim", "--reason", "Once more")
    report = (toy.root / "results/experiments/claim.md").read_text()
    assert re.search(r"WITHDRAWN.*The grader leaked\s+It was \*\*SUPPORTED", report)
    assert r"# \<script>x\</script> \| [a\](b)" in report
    assert toy.json("experiment", "show", "claim")["versions"][1]["series"] == 1


def test_a_new_manifest_names_all_that_is_unresolved_and_is_never_replaced(unfrozen):
    unfrozen.rsi("experiment", "new", "blank")
    said = freeze(unfrozen, "blank", status=2).stderr
    assert all(key in said for key in (*STATEMENTS, "smallest_effect", "expected.pair_sd"))
    assert "exists" in refusal(unfrozen, "new", "blank")
    assert "cannot name an experiment" in refusal(unfrozen, "new", "../out")
    assert "choose one of solvers" in refusal(unfrozen, "new", "odd", "--harness", "odd")
    assert "rsi experiment new odd" in refusal(unfrozen, "freeze", "odd")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"control": None}, "control: it is missing"),
        ({"next_decision": " "}, "next_decision: it is empty"),
        ({"harness": ["solvers"]}, "harness: choose one of"),
        ({"hypotesis": "x"}, "the nearest known one is 'hypothesis'"),
        ({"metric": "joy"}, "metric: choose one of score"),
        ({"smallest_effect": "40%"}, "smallest_effect: it should be a valid number"),
        ({"metric": "cost", "smallest_effect": 40}, "smallest_effect: a reduction is a share"),
        ({"cluster": "task"}, "cluster: one task gives no interval"),
        ({"pilot": {"usd": -1}}, "pilot.usd: it should be greater"),
        ({"gate": {"pairs": 5}}, "gate.pairs: the pilot can form 4 at most"),
        ({"full": {"instances": 1}}, "full.instances: one pair"),
        ({"full": {"instances": 99_999, "repeats": 99}}, "full.instances: that is over 100,000"),
        ({"models": {"m": {"kind": "openai", "model": "gpt-latest"}}}, "models.m: pin it"),
        ({"arms": {"after": None}}, "arms: "),
        ({"arms": {"after": {"secondary": True}}}, "arms: none is compared"),
        ({"arms": {"after": {"solver": None}}}, "arms: two have the same solver"),
        ({"arms": {"after": {"generation": "v9"}}}, "arms.after.generation: there is no"),
        ({"arms": {"after": {"model": "m"}}}, "arms.after.model: there is no [models.m]"),
        ({"arms": {"after": {"solver": {"timeout_s": 0}}}}, "arms.after.solver.timeout_s: "),
    ],
)
def test_a_malformed_manifest_names_the_field(unfrozen, keys, said):
    (unfrozen.root / "experiments/claim.toml").unlink(missing_ok=True)
    solvers(unfrozen, **keys)
    message = freeze(unfrozen, status=2).stderr
    assert message.startswith("rsi: claim.toml: ")
    assert said in message
    assert unfrozen.count("experiments") == 0
