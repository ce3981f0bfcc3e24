import sys
from threading import Event

import pytest
from pydantic import ValidationError

from rsi.errors import OutOfMoney, UsageError
from rsi.propose.connect import open_proposer, probe
from rsi.propose.proposer import Draft
from rsi.settings.proposer import ProposerSettings
from rsi.trees.tree import File
from tests.propose.parts import PLAIN, brief_of, failure_of, text_of, tree_of
from tests.scripted_model import MemoryAccount

EDIT = "sed -i s/math.pi/math.e/ solve.py"
WANTED = tree_of(PLAIN.replace("math.pi", "math.e"))


class Bench:
    def __init__(self, workspace):
        self.workspace = workspace
        self.account = MemoryAccount()
        (workspace / ".rsi").mkdir()
        (workspace / ".rsi" / "seed").write_text("SEED-CANARY")
        (workspace / "tasks.py").write_text("TASK-CANARY")

    def arguments(self, command, **settings):
        command = ["sh", "-c", command] if isinstance(command, str) else command
        settings = ProposerSettings(kind="command", command=command, **settings)
        return settings, self.account, [self.workspace, self.workspace / ".rsi"], Event()

    def propose(self, command, **settings):
        with open_proposer(*self.arguments(command, **settings)) as proposer:
            return proposer.propose(tree_of(PLAIN), brief_of(steer="Try constants."))

    def script(self, name, text, mode=0o755):
        (self.workspace / name).write_text(text)
        (self.workspace / name).chmod(mode)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_a_program_reads_the_brief_edits_its_copy_and_is_charged(bench):
    draft = bench.propose(f"cat; {EDIT}; echo Summary: Use e", usd_per_call=0.25)
    assert (draft.tree, draft.summary) == (WANTED, "Use e")
    [(name, brief, reserved)], receipt = bench.account.reserved, bench.account.receipts[0]
    assert (name, reserved, receipt.usd, receipt.error) == ("sh", 0.25, 0.25, None)
    assert "Try constants." in brief
    assert brief in receipt.reply


def test_the_last_line_printed_names_the_change_if_none_is_headed(bench):
    assert bench.propose(f"echo thinking; {EDIT}; echo Use e; echo").summary == "Use e"


def test_litter_is_dropped_and_new_files_are_kept(bench):
    litter = "mkdir .git __pycache__ node_modules; ln -s /x node_modules/y; touch .aider.md a.bak"
    draft = bench.propose(f"{litter}; echo 1 > tool; chmod +x tool")
    assert draft.tree.changes_since(tree_of(PLAIN)) == {"tool": File(b"1\n", executable=True)}


@pytest.mark.parametrize(
    ("command", "kind", "clue"),
    [
        ("true", "no-change", "nothing"),
        ("echo 'def (' >> solve.py", "bad-edit", "does not parse"),
        ("rm solve.py", "bad-edit", "entry point"),
        ("ln -s solve.py other.py", "out-of-bounds", "link"),
        ("touch 'a\nb'", "out-of-bounds", "plain path"),
        (f"{EDIT}; seq 9999; echo no credit; exit 3", "exit", "9999 no credit"),
    ],
)
def test_a_poor_call_is_a_named_failure_and_is_still_charged(bench, command, kind, clue):
    failure = failure_of(lambda: bench.propose(command, usd_per_call=1))
    assert failure.kind == kind
    assert clue in failure.detail
    assert bench.account.receipts[0].usd == 1


def test_a_program_that_hangs_is_ended(bench):
    assert failure_of(lambda: bench.propose("sleep 600", timeout_s=0.3)).kind == "timeout"


def test_the_workspace_is_unreadable_even_when_named_as_an_argument(bench):
    secrets = [str(bench.workspace / name) for name in ("tasks.py", ".rsi/seed")]
    draft = bench.propose(["sh", "-c", f'cat "$0" "$1"; {EDIT}', *secrets])
    assert draft.reasoning.count("Permission denied") == 2
    assert "CANARY" not in draft.reasoning


def test_a_script_may_be_kept_in_the_workspace(bench):
    bench.script("agent.sh", f"#!/bin/sh\n{EDIT}\n")
    bench.script("agent.py", "open('solve.py', 'a').write('X = 1')", mode=0o644)
    assert bench.propose(["./agent.sh"]).tree == WANTED
    assert text_of(bench.propose([sys.executable, "-u", "agent.py"]).tree) == PLAIN + "X = 1"
    assert probe(*bench.arguments(["./agent.sh"])).startswith("agent.sh is installed")
    assert len(bench.account.reserved) == 2


def test_only_named_variables_are_passed_and_their_values_are_never_stored(bench, monkeypatch):
    for name in ("AGENT_KEY", "AGENT_ORG", "OTHER_KEY"):
        monkeypatch.setenv(name, f"value-of-{name.lower()}")
    named = {"api_key_env": "AGENT_KEY", "env": ["AGENT_ORG"]}
    draft = bench.propose(f"env; {EDIT}", **named)
    assert "AGENT_KEY=[AGENT_KEY]" in draft.reasoning
    assert "AGENT_ORG=[AGENT_ORG]" in draft.reasoning
    assert "OTHER_KEY" not in draft.reasoning
    leak = failure_of(lambda: bench.propose("echo $AGENT_KEY > key.txt", **named))
    assert leak.kind == "leak"
    assert "value-of" not in f"{draft} {leak} {bench.account.receipts}"


def test_a_repair_is_given_the_draft_and_its_error(bench):
    draft = Draft(tree_of(PLAIN.replace("math.pi", "math.E")), "Use e")
    command = "grep -q 'no attribute E' && sed -i s/math.E/math.e/ solve.py"
    with open_proposer(*bench.arguments(command)) as proposer:
        assert proposer.repair(tree_of(PLAIN), draft, "no attribute E", brief_of()).tree == WANTED


@pytest.mark.parametrize(
    ("command", "settings", "fix"),
    [
        (["no-such-agent"], {}, "install it"),
        (["plain.sh"], {}, "write ./plain.sh"),
        (["./plain.sh"], {}, "chmod"),
        (["./orphan.sh"], {}, "#! line"),
        (["sh", "absent.sh"], {}, "does not exist"),
        (["sh", ".rsi/seed"], {}, "only its own script"),
        (["sh"], {"env": ["RSI_TEST_UNSET"]}, "RSI_TEST_UNSET is not set"),
    ],
)
def test_a_command_that_cannot_start_names_the_fix_and_is_free(bench, command, settings, fix):
    bench.script("plain.sh", "true", mode=0o644)
    bench.script("orphan.sh", "#!/no/such/interpreter\n")
    with pytest.raises(UsageError, match=fix):
        bench.propose(command, usd_per_call=1, **settings)
    assert [receipt.usd for receipt in bench.account.receipts.values()] in ([], [0])


def test_nothing_runs_without_its_allowance(bench):
    class Empty(MemoryAccount):
        def reserve(self, model, request, usd):
            raise OutOfMoney("the cap is reached")

    bench.account = Empty()
    with pytest.raises(OutOfMoney):
        bench.propose("sleep 600", usd_per_call=1)


@pytest.mark.parametrize(
    ("settings", "clue"),
    [
        ({"kind": "command"}, "needs a program"),
        ({"kind": "command", "command": []}, "needs a program"),
        ({"command": ["agent"]}, 'command is only for kind = "command"'),
        ({"usd_per_call": 1}, "usd_per_call is only for"),
        ({"kind": "command", "command": ["a"], "edits": "files"}, "remove edits"),
        ({"kind": "command", "command": ["a"], "env": ["A=b"]}, "names, not values"),
    ],
)
def test_settings_that_do_not_fit_the_kind_are_refused(settings, clue):
    with pytest.raises(ValidationError, match=clue):
        ProposerSettings(**settings)
