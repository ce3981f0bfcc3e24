import shutil
import sqlite3
import stat

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rsi.store.ledger import Ledger
from rsi.trees.tree import File, Tree
from tests.toy import BETTER, POLISHED

TREES = st.dictionaries(
    st.sampled_from(["a", "b/c", "b/d", "é"]), st.builds(File, st.binary(max_size=4), st.booleans())
).map(Tree)


def files_of(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_the_private_folders_are_private_and_never_in_git(toy):
    (toy.root / ".gitignore").unlink()
    toy.git("add", "--all")
    assert ".rsi" not in toy.git("ls-files")
    for folder in (toy.workspace.private, toy.workspace.vault):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_the_ledger_and_seed_survive_git_clean(toy, serve):
    toy.use(serve([BETTER]))
    toy.git("commit", "--quiet", "--all", "--message", "Settings")
    toy.play()
    record, seed, runs = toy.record, toy.workspace.hidden_seed.read_text(), toy.count("runs")
    [lesson] = toy.workspace.lessons.glob("*.md")
    taught = lesson.read_text()
    toy.git("clean", "-xffd")
    assert "rsi restore" in toy.rsi("run", status=1).stderr

    toy.rsi("restore")

    assert (toy.record, toy.workspace.hidden_seed.read_text()) == (record, seed)
    assert (toy.count("runs"), lesson.read_text()) == (runs, taught)
    toy.use(serve([POLISHED]))
    assert toy.play().generation == "v2"


def test_a_damaged_ledger_is_set_aside_and_a_sound_one_is_left_alone(toy):
    assert "nothing to restore" in toy.rsi("restore", status=2).stderr
    toy.workspace.ledger.write_bytes(b"rubbish" * 1000)
    assert "rsi restore" in toy.rsi("status", status=1).stderr
    toy.rsi("restore")
    assert toy.json("status")["incumbent"] == "v0"
    [aside] = toy.workspace.private.glob("damaged-*/ledger.sqlite")
    assert aside.read_bytes() == b"rubbish" * 1000


def test_generations_without_a_ledger_are_refused_and_nothing_is_overwritten(toy):
    shutil.rmtree(toy.workspace.private)
    shutil.rmtree(toy.workspace.vault)
    before = files_of(toy.root)
    assert "no ledger" in toy.rsi("run", status=1).stderr
    toy.rsi("init", ".", status=2)
    assert files_of(toy.root) == before


@pytest.mark.parametrize("command", ["run", "restore"])
def test_a_newer_format_is_refused_untouched(toy, command):
    toy.rows("PRAGMA user_version = 99")
    before = toy.workspace.ledger.read_bytes()
    assert "upgrade rsi" in toy.rsi(command, status=1).stderr
    assert toy.workspace.ledger.read_bytes() == before


def test_generations_json_is_rebuilt_from_the_ledger(toy):
    record = toy.record
    toy.workspace.record.write_text("{")
    (toy.root / "flags/PAUSE").touch()
    toy.play()
    assert toy.record == record


def test_only_the_oldest_transcripts_are_pruned(toy, serve):
    toy.use(server := serve([BETTER]))
    toy.configure(budget={"transcripts_mb": 0.01})
    round = toy.play()
    [(size, oldest, newest)] = toy.rows("SELECT total(bytes), min(id), max(id) FROM transcripts")
    assert 0 < size <= 0.01 * 2**20
    assert 1 < oldest == newest + 1 - toy.count("transcripts")
    assert toy.count("calls") == len(server.requests)
    assert toy.count("runs") == round.runs


def test_filed_odds_cannot_be_changed(toy, serve):
    toy.use(serve([BETTER]))
    toy.play()
    with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
        toy.rows("UPDATE odds SET record = '{}'")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(TREES, TREES)
def test_a_tree_comes_back_as_it_was_stored(toy, base, tree):
    with Ledger(toy.workspace, writable=True) as ledger:
        ledger.trees.save(base)
        ledger.trees.save(tree, near=base)
    with Ledger(toy.workspace) as ledger:
        assert dict(ledger.trees.load(tree.id)) == dict(tree)
