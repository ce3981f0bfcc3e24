"""The blocks that no command of their page uses do what the page says of them."""

import json
import random
import shlex
import sys
import tomllib
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
import tomlkit

from rsi.experiments.manifest import STATEMENTS
from rsi.propose.constants import constants_in
from rsi.propose.edits import apply_edits
from rsi.propose.formulas import formulas_of
from rsi.propose.replies import read_reply
from rsi.trees.tree import File, Tree
from tests.docs import makespan
from tests.docs.pages import PAGES
from tests.docs.reader import write
from tests.toy import rsi


def snippet(page, language):
    [text] = PAGES[page].snippets(language)
    return text


def test_the_library_makes_a_gain_that_the_gate_keeps():
    random.seed(0)
    exec(snippet("practice.md", "python"), names := {})
    assert names["verdict"].kept


def test_the_marked_region_is_a_formula_and_the_edit_applies_to_it():
    solver = Tree({"solve.py": File(snippet("proposers.md", "python").encode())})
    assert len(formulas_of(solver, ["*"])) == 1
    edited = apply_edits(solver, read_reply(snippet("proposers.md", "text"), solver).edits)
    exec(edited["solve.py"].data, names := {})
    assert names["next_stop_cost"](6, 2) == 2


def test_the_marked_constants_have_the_ranges_that_the_page_gives():
    found = constants_in("solve.py", File(snippet("search.md", "python").encode()))
    assert [(each.low, each.high, each.log, each.whole) for each in found[:3]] == [
        (0.8, 0.999, False, False),
        (1, 20, False, True),
        (1e-6, 0.1, True, False),
    ]
    assert (found[3].low, found[3].high) == (found[3].value / 4, found[3].value * 4)


def test_a_compiled_solvers_options_become_the_settings_shown():
    page = PAGES["compiled.md"]
    for name, text in (makespan.FILES | page.files).items():
        write(name, text)
    rsi(*page.lines[0].words[1:])
    written = tomllib.loads(Path("fast/rsi.toml").read_text())["solver"]
    assert tomllib.loads(snippet("compiled.md", "toml"))["solver"].items() <= written.items()


def test_the_stock_client_reaches_the_model_named_in_the_settings(serve):
    model = serve(["billing"])
    write("ask.py", snippet("agents.md", "python"))
    write("tickets.csv", "text,label\n" + "".join(f"Ticket {n},billing\n" for n in range(50)))
    write("new.csv", "text,label\nCharged twice,billing\n")
    rsi("init", "work", "--solver", "ask.py", "--data", "tickets.csv")
    settings = tomllib.loads(Path("work/rsi.toml").read_text())
    settings["solver"] |= tomllib.loads(snippet("agents.md", "toml"))["solver"]
    for each in (settings["solver"]["model"], *settings["solver"]["other_models"]):
        each["base_url"] = model.url
    write("work/rsi.toml", tomlkit.dumps(settings))

    assert json.loads(rsi("-C", "work", "solve", "new.csv", "--json").stdout)["objective"] == 1
    [request] = model.requests
    assert request.body["model"] == settings["solver"]["model"]["model"]


def test_a_coding_agent_that_uses_the_tools_makes_a_keep_which_the_daemon_logs_as_shown():
    makespan.init("work")
    better = makespan.FILES["solve.py"].replace(makespan.IN_TURN, makespan.LEAST_BUSY)
    script = f"grep -q busy solve.py && exit\necho {shlex.quote(better)} > solve.py\n"
    command = ["sh", "-ec", script + snippet("coding-agents.md", "sh")]
    settings = {
        "proposer": {"kind": "command", "command": command},
        "budget": {"runs_per_round": 240},
        "schedule": {"continuous": True, "pause_after": 1},
    }
    write("work/rsi.toml", tomlkit.dumps(settings))
    with Popen([sys.executable, "-m", "rsi", "-C", "work", "daemon"], stderr=PIPE) as daemon:
        try:
            log = map(json.loads, daemon.stderr)
            ending = next(line for line in log if "outcome" in line or line["level"] == "error")
        finally:
            daemon.terminate()

    shown = json.loads(snippet("operating.md", "json"))
    assert ending.get("outcome") == shown["outcome"], ending.get("exception", ending["event"])
    assert ending.keys() == shown.keys()
    kept = json.loads(Path("work/results/generations.json").read_text())["generations"][1]
    assert kept["odds"]["filed_by"] == "proposer"


@pytest.mark.usefixtures("after_a_keep")
def test_a_tool_call_in_the_text_form_is_served_under_the_agents_settings(serve):
    model = serve([snippet("tools.md", "text")])
    agent = tomllib.loads(snippet("tools.md", "toml"))["proposer"]
    agent |= {"base_url": model.url, "native_tools": False, "distil": False}
    write("rsi.toml", tomlkit.dumps({"proposer": agent, "budget": {"runs_per_round": 160}}))
    rsi("run")
    assert "task makespan seed 7: ok" in model.requests[1].last


@pytest.mark.usefixtures("after_a_keep")
def test_the_arms_shown_freeze_in_the_manifest_that_is_written_for_them():
    rsi("experiment", "new", "dearer")
    manifest = tomllib.loads((path := Path("experiments/dearer.toml")).read_text())
    manifest |= dict.fromkeys(STATEMENTS, "So it is.") | {
        "smallest_effect": 1,
        "cluster": "instance",
    }
    manifest |= {"expected": {"effect": 9, "pair_sd": 9}}
    write(path, tomlkit.dumps(manifest | tomllib.loads(snippet("experiments.md", "toml"))))
    assert "Frozen" in rsi("experiment", "freeze", "dearer").stdout
