import os
import shutil

import pytest

from rsi.errors import RsiError
from rsi.store.checkout import check_out
from rsi.store.lineage import Lineage
from rsi.store.workspace import Workspace
from rsi.trees.tree import File, Tree
from tests.toy import BETTER, SOLVER

IMPROVED = SOLVER.replace("AIM = 0.0", "AIM = 0.3")


@pytest.fixture
def toy(toy, serve):
    toy.use(serve([BETTER]))
    toy.configure(budget={"runs_per_round": 250})
    return toy


def solver(toy):
    return (toy.root / "solver/solve.py").read_text()


def test_no_identity_hook_filter_or_signing_setting_breaks_a_keep(toy, tmp_path):
    hooks = tmp_path / "hooks"
    hooks.mkdir()
    for name in ("pre-commit", "commit-msg", "reference-transaction", "post-index-change"):
        (hooks / name).write_text("#!/bin/sh\nexit 1\n")
        (hooks / name).chmod(0o755)
    hostile = {"commit.gpgSign": "true", "tag.gpgSign": "true", "gpg.program": "false"}
    hostile |= {"core.hooksPath": hooks, "core.autocrlf": "true", "user.useConfigOnly": "true"}
    for key, value in hostile.items():
        toy.git("config", key, str(value))
    (toy.root / ".gitattributes").write_text("* text eol=crlf ident\n")
    (tmp_path / "gitconfig").write_text("[user]\nname =\n[i18n]\ncommitEncoding = latin1\n")

    toy.rsi("run", env={"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"), "GIT_DIR": "/nowhere"})

    assert toy.git("rev-parse", "v1:solver") == toy.record["generations"][1]["tree"]
    assert solver(toy) == IMPROVED
    toy.git("fsck", "--strict")


def test_a_machine_without_git_is_told_so(toy):
    assert "git does not run here" in toy.rsi("run", status=1, env={"PATH": "/nowhere"}).stderr


def test_git_that_goes_missing_after_its_import_is_one_line_too(toy, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert "git does not run here" in toy.rsi("run", status=1).stderr


def test_the_users_edits_are_never_overwritten_and_only_the_checkout_waits(toy):
    toy.edit("solver/solve.py", "SPIN = 0", "SPIN = 1")
    edited = solver(toy)
    assert "checkout of v1 waits" in toy.rsi("run").stderr
    assert (solver(toy), toy.git("show", "v1:solver/solve.py")) == (edited, IMPROVED.strip())
    assert toy.json("status")["solver_edited"]

    (toy.root / "solver/solve.py").write_text(SOLVER)
    toy.play()
    assert solver(toy) == IMPROVED
    assert toy.git("status", "--porcelain", "solver") == ""


def test_what_the_user_has_staged_stays_staged_and_out_of_the_keep(toy):
    (toy.root / "notes.txt").write_text("mine")
    toy.edit("solver/solve.py", "SPIN = 0", "SPIN = 1")
    toy.git("add", "notes.txt", "solver")
    toy.play()
    assert toy.git("diff", "--name-only", "v0", "v1") == "solver/solve.py"
    assert "SPIN = 1" in toy.git("show", ":solver/solve.py")
    assert toy.git("show", ":notes.txt") == "mine"


def test_a_keep_builds_on_the_users_own_commits(toy):
    toy.git("commit", "--quiet", "--all", "--message", "My settings")
    toy.play()
    assert toy.git("log", "--format=%s", "-1", "v1^") == "My settings"
    assert toy.git("status", "--porcelain") == ""


def test_a_keep_leaves_another_branch_and_its_files_alone(toy):
    toy.git("switch", "--quiet", "--create", "mine")
    toy.play()
    assert toy.git("rev-parse", "HEAD") == toy.git("rev-parse", "v0^{commit}")
    assert toy.git("rev-parse", "main") == toy.git("rev-parse", "v1^{commit}")
    assert solver(toy) == SOLVER


def test_stale_locks_do_not_break_a_keep(toy):
    for lock in ("refs/heads/main.lock", "index.lock"):
        (toy.root / ".git" / lock).touch()
    assert toy.play().outcome == "kept"
    assert (toy.tags, solver(toy)) == (["v0", "v1"], IMPROVED)


def test_a_tag_of_the_users_own_is_never_moved(toy):
    toy.git("tag", "v1")
    assert "tag v1" in toy.rsi("run", status=1).stderr
    assert toy.count("runs") == 0


def test_branch_and_tag_move_together_or_not_at_all(toy):
    toy.git("tag", "v1")
    head = toy.git("rev-parse", "main")
    with pytest.raises(RsiError):
        Lineage(toy.root).keep("v1", Tree({"solve.py": File(b"")}), "message\n")
    assert toy.git("rev-parse", "main") == head


def test_a_moved_workspace_of_another_owner_still_works(toy, tmp_path):
    toy.root = shutil.move(toy.root, tmp_path / "a new näme")
    toy.workspace = Workspace(toy.root)
    if os.geteuid() == 0:
        for path in [toy.root, *toy.root.rglob("*")]:
            os.lchown(path, 65534, 65534)
    assert toy.play().generation == "v1"
    assert solver(toy) == IMPROVED


def test_a_checkout_that_was_cut_short_is_finished(toy):
    old = Tree({"a": File(b"1"), "b": File(b"1"), "c/d": File(b"1"), "e": File(b"1")})
    new = Tree({"a": File(b"2"), "b": File(b"2", True), "c": File(b"2"), "e/f": File(b"2")})
    shutil.rmtree(toy.workspace.solver)
    old.changed({"a": new["a"], "e": None}).write(toy.workspace.solver)
    assert check_out(toy.workspace, old, new)
    assert Tree.read(toy.workspace.solver) == new
