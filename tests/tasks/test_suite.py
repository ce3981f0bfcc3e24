import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rsi
from rsi.errors import UsageError
from rsi.settings.tasks import TaskSettings
from rsi.tasks.builtin.registry import MAIN
from rsi.tasks.suite import load_suite
from tests.tasks.support import assert_one_line

HEAD = """\
from rsi import Task
def task(name="t", generate=abs, **fields):
    return Task(name, "Say.", generate, lambda instance, answer: 1, **fields)
"""
WITH_SIBLINGS = {
    "tasks.py": HEAD
    + "from parts import early\n"
    + "def generate(seed):\n    import late\n    return [early.VALUE, late.VALUE]\n"
    + "TASKS = [task(generate=generate)]\n",
    "parts/early.py": "from .deep import VALUE\n",
    "parts/deep.py": "VALUE = 1\n",
    "late.py": "VALUE = 2\n",
}


def load(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return load_suite("tasks.py", folder)


@pytest.mark.parametrize("name", MAIN)
def test_a_built_in_suite_needs_no_file(name, tmp_path):
    suite = load_suite(name, tmp_path)
    assert (suite.names("practice"), suite.names("hidden"), suite.sources) == ([name], [name], ())


def test_tasks_are_listed_by_set(tmp_path):
    listed = 'TASKS = [task("b"), task("a", sets=["hidden"]), task("c", sets=["older"])]'
    suite = load(tmp_path, {"tasks.py": HEAD + listed})
    assert [suite.names(s) for s in ("practice", "hidden", "older")] == [["b"], ["b", "a"], ["c"]]


def test_a_file_may_have_a_bom_crlf_and_dataclasses(tmp_path):
    source = (
        "\ufefffrom __future__ import annotations\nimport dataclasses\n"
        + HEAD
        + "@dataclasses.dataclass\nclass Café:\n    size: int\n"
        + "TASKS = [task(generate=lambda seed: dataclasses.asdict(Café(seed)))]\n"
    )
    suite = load(tmp_path, {"tasks.py": source.replace("\n", "\r\n")})
    assert suite.tasks["t"].draw(3).instance == {"size": 3}


@pytest.mark.parametrize(
    ("rest", "hints"),
    [
        ("def (", ["SyntaxError", "tasks.py, line 4"]),
        ("import absent_module", ["absent_module", "tasks.py, line 4"]),
        ("import broken", ["ZeroDivisionError", "broken.py, line 2"]),
        ("raise SystemExit(0)", ["SystemExit", "line 4"]),
        ("\0", ["null bytes"]),
        ("", ["no TASKS"]),
        ("TASKS = task()", ["list of rsi.Task"]),
        ("TASKS = [1]", ["list of rsi.Task"]),
        ("TASKS = []", ["no practice task"]),
        ('TASKS = [task(sets=["practice"])]', ["no hidden task"]),
        ("TASKS = [task(), task()]", ["2 tasks are named 't'"]),
        ('TASKS = [task(direction="min")]', ["failure_score", "tasks.py, line 3"]),
        ("from solver import solve\nTASKS = [task()]", ["solve.py from solver/"]),
    ],
)
def test_a_wrong_file_gives_one_line_with_the_cause(rest, hints, tmp_path):
    with pytest.raises(UsageError) as error:
        load(tmp_path, {"tasks.py": HEAD + rest, "broken.py": "\n1 / 0", "solver/solve.py": ""})
    assert_one_line(error, "tasks.py", *hints)


def test_a_script_block_may_use_the_solver(tmp_path):
    source = HEAD + 'TASKS = [task()]\nif __name__ == "__main__":\n    import solver.solve\n'
    suite = load(tmp_path, {"tasks.py": source, "solver/solve.py": ""})
    assert suite.sources == (tmp_path / "tasks.py",)


@pytest.mark.parametrize(("name", "hint"), [("vans", "van-dispatch"), ("gone.py", "not a file")])
def test_an_unknown_suite_is_refused(name, hint, tmp_path):
    with pytest.raises(UsageError, match=hint):
        load_suite(name, tmp_path)


@pytest.mark.parametrize(("edited", "instance"), [("parts/deep.py", [7, 2]), ("late.py", [1, 7])])
def test_an_edit_is_seen_at_the_next_load_and_changes_the_fingerprint(edited, instance, tmp_path):
    before = load(tmp_path, WITH_SIBLINGS)
    assert before.tasks["t"].draw(0).instance == [1, 2]
    after = load(tmp_path, {edited: "VALUE = 7\n"})
    assert after.tasks["t"].draw(0).instance == instance
    assert after.fingerprint != before.fingerprint
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_mended_file_loads_after_a_failure(tmp_path):
    with pytest.raises(UsageError):
        load(tmp_path, WITH_SIBLINGS | {"parts/deep.py": "OTHER = 1\n"})
    assert load(tmp_path, WITH_SIBLINGS).tasks["t"].draw(0).instance == [1, 2]


def test_two_workspaces_do_not_share_siblings(tmp_path):
    load(tmp_path / "a", WITH_SIBLINGS).tasks["t"].draw(0)
    other = load(tmp_path / "b", WITH_SIBLINGS | {"late.py": "VALUE = 5\n"})
    assert other.tasks["t"].draw(0).instance == [1, 5]


def test_the_fingerprint_follows_the_grader_and_not_comments_or_the_folder(tmp_path):
    first = load(tmp_path / "a", WITH_SIBLINGS).fingerprint
    commented = {name: f"# note\n\n{text}" for name, text in WITH_SIBLINGS.items()}
    assert load(tmp_path / "b", commented | {"unused.py": "("}).fingerprint == first
    regraded = WITH_SIBLINGS["tasks.py"].replace("answer: 1", "answer: 2")
    assert load(tmp_path / "b", {"tasks.py": regraded}).fingerprint != first


def test_a_built_in_fingerprint_follows_its_own_code_only(tmp_path):
    shutil.copytree(Path(rsi.__file__).parent, tmp_path / "rsi")
    with (tmp_path / "rsi/tasks/builtin/van_dispatch.py").open("a") as module:
        module.write("SIDE = 2000\n")
    script = (
        "from rsi.tasks.suite import load_suite\n"
        "for name in ('van-dispatch', 'bin-packing'): print(load_suite(name, None).fingerprint)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    routing, packing = printed.split()
    assert routing != load_suite("van-dispatch", tmp_path).fingerprint
    assert packing == load_suite("bin-packing", tmp_path).fingerprint


@pytest.mark.parametrize(
    ("reading", "file"),
    [
        ('generate = lambda seed: (HERE / "cases" / f"{seed}.json").read_text()', "cases/9.json"),
        ('generate = lambda seed: (HERE / f"case{seed}.json").read_text()', "case9.json"),
        ('generate = lambda seed: sorted(HERE.glob("*.csv"))', "more.csv"),
        ('TABLE = Path(__file__).with_suffix(".dat").read_text()\ngenerate = abs', "tasks.dat"),
    ],
)
def test_the_fingerprint_covers_the_data_that_tasks_read_and_nothing_else(reading, file, tmp_path):
    source = f"{HEAD}from pathlib import Path\nHERE = Path(__file__).parent\n{reading}\n"
    source += 'TASKS = [task("solver", generate), task("*"), task("."), task("results")]'
    first = load(tmp_path, {"tasks.py": source, file: "1"})
    assert first.data == (tmp_path / file,)
    others = {"notes.txt": "2", "solver/a.txt": "2", "results/a.json": "2"}
    assert load(tmp_path, others).fingerprint == first.fingerprint
    assert load(tmp_path, {file: "2"}).fingerprint != first.fingerprint


def test_the_settings_may_name_the_data_files(tmp_path):
    load(tmp_path, {"tasks.py": HEAD + 'TASKS = [task("cache")]', "cache/a": "", "real/b": ""})
    assert load_suite(TaskSettings(files=["real"]), tmp_path).data == (tmp_path / "real/b",)
    with pytest.raises(UsageError, match="no file matches 'gone'"):
        load_suite(TaskSettings(files=["gone"]), tmp_path)


@pytest.mark.parametrize(
    ("seeds", "hint"),
    [
        ("range(9)", "must map each of"),
        ("dict(practice=[1, 2], hidden=[2, 3], sealed=[4, 5])", "only once"),
        ("dict(practice=[1, 2], hidden=[3, -1], sealed=[4, 5])", "from 0"),
    ],
)
def test_a_finite_task_keeps_its_parts_apart(seeds, hint, tmp_path):
    with pytest.raises(UsageError, match=hint):
        load(tmp_path, {"tasks.py": f"{HEAD}TASKS = [task(seeds={seeds})]"})
