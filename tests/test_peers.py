"""The benchmark against OpenEvolve and GEPA is fair and counts right. No peer is installed here."""

import json
from dataclasses import replace
from itertools import islice

import httpx
import pytest

from benchmarks.peers.inside.scoring import counted_score
from benchmarks.peers.inside.sitecustomize import refuse_outside
from benchmarks.peers.model import Proposer
from benchmarks.peers.problems import PROBLEMS, Change
from benchmarks.peers.processes import Usage
from benchmarks.peers.tools import peers_result
from benchmarks.peers.trial import tally, trial
from rsi.propose.edits import apply_edits
from rsi.propose.replies import read_reply
from rsi.trees.tree import File, Tree
from tests.scripted_model import ScriptedModel

LANDSCAPE = PROBLEMS["landscape"]


def ask(changes, prompts, **body):
    with ScriptedModel(Proposer(iter(changes))) as server, httpx.Client(verify=False) as client:
        replies = [
            client.post(
                f"{server.url}/chat/completions",
                json={"messages": [{"role": "user", "content": prompt}], **body},
            )
            for prompt in prompts
        ]
    return [reply.json()["choices"][0]["message"] for reply in replies]


def worth(gain):
    return LANDSCAPE.start.replace("return 0", f"return {gain}", 1)


def test_each_form_of_reply_holds_the_same_change():
    parent, change = worth(0.5), Change("part_0", "{old} + -0.25")
    child, fenced = worth("0.5 + -0.25"), f"```python\n{parent}```"
    history = f"# Program Evolution History\n```python\n{worth(9)}```\n"

    [diff] = ask([change], [f"{history}\n# Current Program\n{fenced}"])
    tree = Tree({"solve.py": File(parent.encode())})
    edited = apply_edits(tree, read_reply(diff["content"], tree, ["*"]).edits, ["*"])
    assert edited["solve.py"].data.decode() == child

    [whole] = ask([change], [f"## Current Component\n\nThe component:\n\n{fenced}"])
    assert whole["content"] == f"```\n{child}```"

    [calls] = ask([change], [f"# The solver\n\nsolve.py\n{fenced}"], tools=[])
    edit = json.loads(calls["tool_calls"][1]["function"]["arguments"])
    assert parent.replace(edit["old"], edit["new"]) == child

    [region] = ask([change], ["Rewrite only the region `part_0`:\n```python\nreturn 0.5\n```"])
    assert region["content"] == "```\nreturn 0.5 + -0.25\n```"


def test_a_change_waits_until_its_region_is_shown():
    changes = [Change("a", "1"), Change("b", "0"), Change("b", "2"), Change("a", "3")]
    prompts = [f"Rewrite only the region `{name}`:\n```\nreturn 0\n```" for name in "baa"]
    assert [reply["content"].split()[2] for reply in ask(changes, prompts)] == ["2", "1", "3"]


def test_no_change_helps_in_the_null_problem():
    terms = [
        eval(each.expression.format(old=0)) for each in islice(PROBLEMS["null"].changes(0), 300)
    ]
    assert min(terms) < max(terms) == 0


def test_a_peers_keeps_claim_and_runs_are_tallied(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for program in (LANDSCAPE.start, worth("1 / 0"), "not Python"):
        counted_score(LANDSCAPE.task, program, seed=1)
    scored = [(0, 2.0), (0.3, 1.9), (0.1, 2.2), ("0.1 + 0", 2.3), (-0.1, 2.4), (0.2, 2.5), (1, 2.5)]
    lines = [json.dumps([worth(gain), score]) for gain, score in scored]
    (tmp_path / "scored.jsonl").write_text("\n".join(lines))
    (tmp_path / "best.py").write_text(worth(0.2))
    row = tally(LANDSCAPE, peers_result(tmp_path, "best.py", Usage(1, 1)))
    assert row.items() >= {"true": 0.2, "claimed": 0.5, "keeps": 4, "false_keeps": 2}.items()
    assert row["runs"] == 3

    (tmp_path / "best.py").write_text(worth(1))
    with pytest.raises(ValueError, match="not the program that scored best"):
        peers_result(tmp_path, "best.py", Usage(1, 1))


def test_rsi_run_is_held_to_the_budget_and_its_keep_is_judged(tmp_path):
    def changes(_seed):
        return (Change(f"part_{place}", "3") for place in range(12))

    problem = replace(LANDSCAPE, changes=changes, runs=130, proposals=8)
    row = trial(problem, "rsi", {"edits": "regions"}, 0, tmp_path)
    assert (row["keeps"], row["false_keeps"]) == (1, 0)
    assert 3 <= row["true"] <= 3 * row["proposals"] <= 3 * 8
    assert row["claimed"] == pytest.approx(row["true"], abs=0.6)
    assert 50 < row["runs"] <= 130


def test_the_audit_hook_allows_only_loopback():
    refuse_outside("socket.connect", (None, ("127.0.0.1", 80)))
    with pytest.raises(PermissionError):
        refuse_outside("socket.getaddrinfo", ("example.invalid", 80))
