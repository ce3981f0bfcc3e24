"""The agent's file tools, and how its work becomes a draft."""

import pytest

from rsi.propose.proposer import Attempt, Rollback
from rsi.settings.proposer import ProposerSettings
from tests.propose.parts import MARKED, PLAIN, block, brief_of, failure_of, scripted, tree_of
from tests.scripted_model import Say, use

WANTED = tree_of(PLAIN.replace("math.pi", "math.e"))
EDIT = use("edit_file", path="solve.py", old="math.pi", new="math.e")


def propose(script, tree=PLAIN, brief=None, **settings):
    with scripted(script, edits="auto", **settings) as (proposer, seen):
        return proposer.propose(tree_of(tree), brief or brief_of()), seen


def test_it_reads_searches_and_edits_and_its_last_words_name_the_change():
    script = [use("search", text="MATH.pi"), use("read_file", path="solve.py", start=11), EDIT]
    draft, seen = propose([*script, "Use e\n```python\nmath.e\n```"])
    assert (draft.tree, draft.summary, draft.method) == (WANTED, "Use e", ("tools",))
    assert "solve.py:11: return weight(instance) + math.pi" in seen[1].last
    assert seen[2].last == "solve.py has 11 lines\n11\t    return weight(instance) + math.pi"
    assert "+    return weight(instance) + math.e" in seen[3].last


def test_an_edit_may_span_parts_of_lines_and_spares_the_bytes_around_it():
    before = PLAIN.replace("\n", "\r\n").encode() + b"NAME = b'x'  # caf\xe9"
    edit = use("edit_file", path="a.txt", old="0:\n        return x", new="1:\n        return -x")
    draft, _ = propose([edit, "Done."], {"solve.py": PLAIN, "a.txt": before})
    assert draft.tree["a.txt"].data == before.replace(b"0:", b"1:").replace(b"n x", b"n -x")


def test_files_can_be_added_removed_and_restored():
    script = [use("delete_file", path="solve.py"), use("undo"), use("delete_file", path="old.txt")]
    script += [use("write_file", path="lib/new.py", text="X = 1\n"), use("list_files"), "Done."]
    draft, seen = propose(script, {"solve.py": PLAIN, "old.txt": "old"})
    assert draft.tree == tree_of({"solve.py": PLAIN, "lib/new.py": "X = 1\n"})
    assert "lib/new.py 6 bytes" in seen[-1].last


@pytest.mark.parametrize(
    ("call", "clue"),
    [
        (use("read_file", path="../tasks.py"), "no such file"),
        (use("read_file", path="/etc/passwd"), "no such file"),
        (use("write_file", path="../x.py", text="1"), "not a plain path"),
        (use("write_file", path="notes.txt", text="1"), "not editable"),
        (use("edit_file", path="solve.py", old="import math", new="import os"), "outside its mark"),
        (use("edit_file", path="solve.py", old="# rsi:end", new=""), "more than once"),
    ],
)
def test_no_tool_leaves_the_solver_or_its_bounds(call, clue):
    good = use("edit_file", path="solve.py", old="return length", new="return slack")
    draft, seen = propose([call, good, "Done."], MARKED, brief_of(editable=("*.py",)))
    assert clue in seen[1].last
    assert draft.tree == tree_of(MARKED.replace("return length", "return slack"))


def test_a_reply_that_holds_the_edit_itself_is_taken_at_once():
    draft, seen = propose(["Use e\n" + block("math.pi", "math.e", "solve.py")])
    assert (draft.tree, draft.summary, len(seen)) == (WANTED, "Use e", 1)


def test_talk_with_no_change_is_answered_a_few_times_and_then_named():
    with scripted(["I would use e."], edits="auto") as (proposer, seen):
        assert failure_of(proposer.propose, tree_of(PLAIN), brief_of()).kind == "no-edit"
    assert len(seen) == 3


def test_its_spending_is_capped_for_each_proposal():
    usage = {"prompt_tokens": 1, "completion_tokens": 300_000}

    def script(seen):
        return Say(None, usage=usage, calls=(("search", {"text": str(len(seen.prompt))}),))

    prices = {"usd_per_mtok_in": 1, "usd_per_mtok_out": 1, "usd_per_proposal": 0.5}
    with scripted(script, edits="auto", **prices) as (proposer, seen):
        for asked in (2, 4):
            failure = failure_of(proposer.propose, tree_of(PLAIN), brief_of())
            assert (failure.kind, len(seen), len(failure.steps)) == ("over-budget", asked, 2)


@pytest.mark.parametrize("limit", [8_000, 40_000])
def test_a_brief_that_is_long_in_every_part_fits_and_its_stable_part_does_not_move(limit):
    long = "word " * 20_000
    parts = {"rules": long, "statements": dict.fromkeys("abcdefgh", long), "example": long}
    news = dict.fromkeys(("steer", "digest", "diagnosis"), long)
    news |= {"lessons": [long[:500]] * 9, "rollbacks": [Rollback(long, long)] * 9}
    news |= {"tried": [Attempt(long, long)] * 40, "on_trial": [long] * 40}
    briefs = [brief_of(**parts, **news), brief_of(**parts)]
    seen = [propose([EDIT, "Done."], brief=b, prompt_chars=limit)[1][0] for b in briefs]
    assert len(seen[0].prompt) <= limit // 2
    assert "math.pi" in seen[0].prompt
    assert seen[0].body["messages"][0] == seen[1].body["messages"][0]


def test_the_strong_model_makes_fresh_starts_only():
    reply = block("math.pi", "math.e", "solve.py")
    with scripted([reply], strong={"model": "large"}) as (proposer, seen):
        proposer.propose(tree_of(PLAIN), brief_of())
        draft = proposer.propose(tree_of(PLAIN), brief_of(fresh_start=True))
    assert [request.body["model"] for request in seen] == ["scripted", "large"]
    assert "different approach" in seen[1].prompt
    assert draft.method == ("strong model",)


def test_a_strong_model_on_another_server_is_not_sent_the_usual_key():
    strong = {"model": "large", "base_url": "http://localhost:1/v1"}
    settings = ProposerSettings(kind="openai", model="small", api_key_env="KEY", strong=strong)
    assert (settings.strong.kind, settings.strong.api_key_env) == ("openai", None)
