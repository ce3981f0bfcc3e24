import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from rich.cells import cell_len


def on_a_terminal(toy, *arguments, **env):
    ours, theirs = pty.openpty()
    plain = {"TERM": "xterm", "NO_COLOR": ""}
    with toy.start(*arguments, env=plain | env, stdout=theirs):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):
            shown = b""
            while chunk := screen.read(4096):
                shown += chunk
    return shown.decode()


@pytest.mark.parametrize("command", ["status", "log", "log --oneline", "show", "show r3", "digest"])
def test_views_fit_80_columns_and_spell_out_escape_codes(awkward, command):
    text = awkward.rsi(*command.split()).stdout
    assert not {"\x1b", "\u202e"} & set(text)
    assert max(map(cell_len, text.partition("\n--- ")[0].splitlines())) <= 80


def test_the_log_runs_from_the_newest_round_down_to_v0(past):
    lines = past.rsi("log", "--oneline").stdout.splitlines()
    assert [line.split()[0] for line in lines] == [*(f"r{n}" for n in range(24, 0, -1)), "v0"]
    kept = past.record["generations"][1]
    sentence = f"    Kept as v1: {kept['gain']:+.3f} a task (t {kept['t']:.1f})\n"
    assert sentence in past.rsi("log").stdout.partition(f"round {kept['round']} (tag: v1)\n")[2]


def test_show_has_the_reasoning_odds_evidence_and_diff(past):
    text = past.rsi("show", "v1").stdout
    for part in ("A quarter of", "of a keep, claiming", "90% interval", "task-11", "+LIMIT_0"):
        assert part in text
    assert past.rsi("show", "v0").stdout.startswith("generation v0\n")


def test_a_terminal_gets_colour_unless_no_color_is_set(past):
    assert "\x1b[32m+LIMIT_0" in on_a_terminal(past, "show")
    assert "\x1b" not in on_a_terminal(past, "show", NO_COLOR="1")


def test_the_shell_completes_commands():
    env = {"_RSI_COMPLETE": "complete_bash", "COMP_WORDS": "rsi di", "COMP_CWORD": "1"}
    command = [sys.executable, "-m", "rsi"]
    assert subprocess.check_output(command, env=os.environ | env, text=True) == "digest\n"
