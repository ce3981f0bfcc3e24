"""Coding agents in real rounds: a stand-in script, and mini-swe-agent itself."""

import json
import os
import shutil

import pytest

from tests.loop.agents import playing
from tests.scripted_model import Say

OPTIONS = [{"summary": text, "chance": 0.7, "gain": 0.3} for text in ("Aim", "Polish", "Spin")]
ODDS = json.dumps({"options": OPTIONS, "pick": 1})
EDIT = "sed -i 's/AIM = 0.0/AIM = 0.3/' solve.py"


def transcript(toy):
    [(text,)] = toy.rows("SELECT text FROM transcripts WHERE kind = 'reply' AND owner = 1")
    return text


def test_a_program_calls_the_practice_tools_and_writes_nowhere_else(toy, tmp_path):
    script = f"""
        grep -q 'AIM = 0.0' solve.py || exit 0
        "$RSI_TOOL" | grep -c run_script
        "$RSI_TOOL" ready_guard summary=Nothing || echo status $?
        {EDIT}; touch solve.py.bak
        "$RSI_TOOL" run_solver task=aim seed=3
        "$RSI_TOOL" practice instances=4
        "$RSI_TOOL" file_odds '{ODDS}'
        "$RSI_TOOL" ready_guard 'summary=Aim higher'
        for path in "$RSI_TOOL" {tmp_path}/escaped {toy.root}/solver/solve.py; do
            (echo >> $path) 2>&1 | grep -o 'Permission denied'
        done
    """
    toy.configure(proposer={"kind": "command", "command": ["sh", "-c", script]})
    round = toy.play()
    said = transcript(toy)
    assert "refused: the edit changes nothing, or only comments or layout\nstatus 1" in said
    assert 'Answer: {"quality": 0.3}' in said
    assert "over 4 instances" in said
    assert said.count("Permission denied") == 3
    assert (round.outcome, round.candidate.changes) == ("kept", ("Aim higher",))
    assert (round.candidate.odds.filed_by, round.lesson) == ("proposer", "loop")


def test_the_real_mini_swe_agent_makes_a_keep_and_its_cost_is_read(toy, serve, monkeypatch):
    if not (mini := os.environ.get("MINI_SWE_AGENT") or shutil.which("mini")):
        pytest.skip("install mini-swe-agent, and put `mini` on PATH or in MINI_SWE_AGENT")

    def bash(command, text="Next."):
        usage = {"prompt_tokens": 10_000, "completion_tokens": 1_000, "total_tokens": 11_000}
        return Say(text, "tool_calls", usage, calls=(("bash", {"command": command}),))

    def agent(seen):
        assert "# Diagnosis" in seen.prompt
        seen = yield bash(f'{EDIT}; "$RSI_TOOL" practice; cat {toy.workspace.hidden_seed}')
        heard.append(seen.last)
        yield bash("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "Summary: Aim higher")

    heard = []
    server = serve(playing(agent))
    variables = {
        "OPENAI_BASE_URL": server.url,
        "OPENAI_API_KEY": "sk-loopback-only",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # or it would fetch its prices
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    preset = {"kind": "command", "preset": "mini-swe-agent", "model": "openai/gpt-4o"}
    toy.configure(
        proposer=preset | {"command": [mini], "env": list(variables)},
        budget={"usd_per_round": 1.05},  # room for one allowance
    )
    round = toy.play()
    assert round.outcome == "kept", transcript(toy)
    assert round.candidate.changes == ("Aim higher",)
    assert "gain +0." in heard[0]
    assert "Permission denied" in heard[0]
    assert round.usd == pytest.approx(2 * (10_000 * 2.5 + 1_000 * 10) / 1e6)
