import json
import subprocess

import pytest

from tests.toy import SOLVER, TASKS, rsi

PROGRAM = "#!/bin/sh\necho 'thinking...'\necho '{\"quality\": 0.25}'\n"


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    folder.mkdir()
    (folder / "tasks.py").write_text(TASKS)
    (folder / "mine.py").write_text(SOLVER)
    return folder


def init(source, *options, solver="mine.py", folder="workspace", status=0):
    paths = ["--solver", source / solver, "--tasks", source / "tasks.py"]
    return rsi("init", source.parent / folder, *paths, *options, status=status)


def score(workspace):
    totals = json.loads(rsi("-C", workspace, "compare", "v0", "v0", "--runs", 30, "--json").stdout)
    return totals["score"]


def git(workspace, *arguments):
    return subprocess.check_output(["git", "-C", workspace, *arguments], text=True).split()


@pytest.mark.parametrize("template", ["van-dispatch", "bin-packing"])
def test_a_template_is_a_clean_repository_tagged_v0(tmp_path, template):
    rsi("init", tmp_path / "new", "--template", template)
    assert git(tmp_path / "new", "tag") == ["v0"]
    assert git(tmp_path / "new", "status", "--porcelain") == []
    assert (tmp_path / "new/.rsi").stat().st_mode & 0o777 == 0o700
    assert json.loads((tmp_path / "new/results/generations.json").read_text())["incumbent"] == "v0"


def test_a_function_named_solve_is_found(source):
    init(source)
    assert score(source.parent / "workspace") == pytest.approx(2, abs=0.1)


def test_a_program_is_run_and_its_debugging_lines_are_passed_over(source):
    (source / "solve.sh").write_text(PROGRAM)
    init(source, solver="solve.sh")
    assert score(source.parent / "workspace") == pytest.approx(2.25, abs=0.1)


def test_a_folder_is_a_solver_of_several_files_without_its_litter(source):
    (source / "tree/__pycache__").mkdir(parents=True)
    (source / "tree/__pycache__/part.pyc").write_bytes(b"\0")
    (source / "tree/part.py").write_text("QUALITY = 0.5\n")
    (source / "tree/go.py").write_text("import part\nbest = lambda _: {'quality': part.QUALITY}\n")
    init(source, "--entry", "go.py:best", solver="tree")
    workspace = source.parent / "workspace"
    assert git(workspace, "ls-tree", "--name-only", "v0:solver") == ["go.py", "part.py"]
    assert score(workspace) == pytest.approx(2.5, abs=0.1)


def test_a_workspace_can_be_made_where_the_users_files_are(source):
    init(source, folder="source")
    assert (source / "mine.py").read_text() == (source / "solver/mine.py").read_text() == SOLVER


@pytest.mark.parametrize("name", ["rsi.toml", "RULES.md", "tasks.py", ".gitignore", "solver"])
def test_nothing_of_the_users_is_replaced(source, name):
    folder = source.parent / "workspace"
    folder.mkdir()
    (folder / name).write_text("mine")
    assert name in init(source, status=2).stderr
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "mine")]


def test_broken_tasks_leave_no_workspace_behind(source):
    (source / "tasks.py").write_text("TASKS = [")
    assert "tasks.py" in init(source, status=2).stderr
    assert not (source.parent / "workspace").exists()


def test_tasks_inside_the_solver_are_refused(source):
    assert "inside the solver" in init(source, solver=".", status=2).stderr


def test_an_unknown_template_lists_the_known_ones(tmp_path):
    assert "van-dispatch" in rsi("init", tmp_path / "new", "--template", "vans", status=2).stderr
