"""Each preset against a stand-in that prints its arguments and reports as the real agent does."""

import json
from threading import Event

import pytest
from pydantic import ValidationError

from rsi.propose.connect import open_proposer
from rsi.settings.proposer import ProposerSettings
from tests.propose.parts import PLAIN, brief_of, failure_of, tree_of
from tests.scripted_model import MemoryAccount

RESULT = {"type": "result", "total_cost_usd": 0.25, "result": "Well.\nSummary: Use e"}
TURN = {"input_tokens": 150_000, "cached_input_tokens": 100_000, "output_tokens": 50_000}
EVENTS = [
    {"type": "item.completed", "item": {"type": "agent_message", "text": "Summary: Use e"}},
    {"type": "turn.completed", "usage": TURN},
]
SENT = [{"event": "message_send", "properties": {"total_cost": usd}} for usd in (0.1, 0.25)]
TRAJECTORY = {
    "info": {"model_stats": {"instance_cost": 0.25}},
    "messages": [{"role": "assistant", "content": "Summary: Use e"}],
}


def printing(*values):
    return "printf '%s\\n' " + " ".join(f"'{json.dumps(value)}'" for value in values)


def propose(account, preset, script, **settings):
    script = f'echo "$@"; cat; sed -i s/math.pi/math.e/ solve.py; {script}'
    command = ["sh", "-c", script, "agent"]
    settings = ProposerSettings(
        kind="command", preset=preset, model="m1", command=command, usd_per_proposal=2, **settings
    )
    with open_proposer(settings, account, [], Event()) as proposer:
        return proposer.propose(tree_of(PLAIN), brief_of(steer="Try {constants}."))


@pytest.mark.parametrize(
    ("preset", "script", "told"),
    [
        ("claude-code", printing(RESULT), "--max-budget-usd 2"),
        ("codex", printing(*EVENTS), "exec --json"),
        ("aider", f"echo Summary: Use e; {printing(*SENT)} > $HOME/log", "-- solve.py"),
        ("mini-swe-agent", f"{printing(TRAJECTORY)} > .rsi-agent/log", "--cost-limit 2"),
    ],
)
def test_a_preset_is_started_unattended_and_what_it_spent_is_booked(preset, script, told):
    account = MemoryAccount()
    draft = propose(account, preset, script, usd_per_mtok_in=1, usd_per_mtok_out=2)
    assert (draft.tree, draft.summary) == (tree_of(PLAIN.replace("math.pi", "math.e")), "Use e")
    assert (account.reserved[0][2], account.receipts[0].usd) == (2, 0.25)
    for text in (told, "--model m1", "Try {constants}."):
        assert text in account.receipts[0].reply


@pytest.mark.parametrize(
    ("preset", "script"),
    [
        ("claude-code", printing(RESULT | {"total_cost_usd": None})),
        ("claude-code", printing(RESULT | {"total_cost_usd": -5})),
        ("claude-code", printing(RESULT | {"total_cost_usd": float("nan")})),
        ("mini-swe-agent", "echo '[' > .rsi-agent/log"),
        ("mini-swe-agent", "mkfifo .rsi-agent/log"),
        ("mini-swe-agent", f"{printing(TRAJECTORY)} > x.bak; ln -s ../x.bak .rsi-agent/log"),
    ],
)
def test_a_cost_that_cannot_be_read_is_the_whole_allowance(preset, script):
    propose(account := MemoryAccount(), preset, script)
    assert account.receipts[0].usd == 2


def test_an_error_that_is_reported_with_status_0_is_a_failure_and_is_billed():
    error = printing(RESULT | {"is_error": True, "result": "Invalid API key"})
    failure = failure_of(propose, account := MemoryAccount(), "claude-code", error)
    assert (failure.kind, account.receipts[0].usd) == ("exit", 0.25)
    assert "Invalid API key" in failure.detail


@pytest.mark.parametrize(
    ("settings", "clue"),
    [
        ({"preset": "codex"}, 'only for kind = "command"'),
        ({"kind": "command", "preset": "codex"}, "needs a model"),
        ({"kind": "command", "preset": "aider", "model": "m", "usd_per_call": 1}, "usd_per_prop"),
        ({"strong": {"model": "large"}}, "strong model needs kind"),
    ],
)
def test_settings_that_cannot_work_name_the_fix(settings, clue):
    with pytest.raises(ValidationError, match=clue):
        ProposerSettings(**settings)
