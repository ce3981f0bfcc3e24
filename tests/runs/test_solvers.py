import ast
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import ValidationError

from rsi.errors import UsageError
from rsi.runs import inside
from rsi.settings.solver import SolverSettings
from tests.runs.helpers import answer_of, open_runner, solver, tree

MAIN = """
    import json, sys
    print("starting")
    print(json.dumps({"double": 2 * json.load(sys.stdin)}, indent=2))
    print("done")
"""
SCRIPT = 'read x; echo "[debug] $x"; echo "{\\"double\\": $((2 * x))}"'
POOL = """
    import multiprocessing
    def square(n):
        return n * n
    def solve(method):
        with multiprocessing.get_context(method).Pool(2) as pool:
            return pool.map(square, [2, 3])
    if __name__ == "__main__":
        print(solve("fork"))
"""


def test_a_solver_imports_its_siblings_and_reads_its_data(runner):
    body = """
        import heapq, parts.one
        beside = os.path.join(os.path.dirname(__file__), "data/n.txt")
        return [x, heapq.MINE, parts.one.N, open("data/n.txt").read(), open(beside).read()]
    """
    files = {"heapq.py": "MINE = 1", "parts/one.py": "N = 2", "data/n.txt": "3"}
    assert answer_of(runner.run(solver(body, files), "é")) == ["é", 1, 2, "3", "3"]


def test_an_entry_may_lie_in_a_package():
    files = {"p/__init__.py": "", "p/n.py": "N = 4", "p/m.py": "from .n import N\nf = lambda x: N"}
    with open_runner(entry="p/m.py:f") as runner:
        assert answer_of(runner.run(tree(files), 0)) == 4


def test_tuples_and_numpy_values_become_json(runner):
    body = """
        import numpy as np
        print("[0]")
        return (np.arange(2), np.float32(0.5), np.bool_(True), {np.int64(1): (np.int8(2),)})
    """
    execution = runner.run(solver(body), 0)
    assert answer_of(execution) == [[0, 1], 0.5, True, {"1": [2]}]
    assert (execution.error, execution.log) == ("", "[0]\n")


@pytest.mark.parametrize(
    ("body", "status", "error"),
    [
        ("return 1 / 0", "crash", "ZeroDivisionError"),
        ("return (", "crash", "SyntaxError"),
        ("sys.exit('no\\nway\\x1b')", "crash", "SystemExit: no way"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crash", "signal 11"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "crash", "signal 9"),
        ("os._exit(0)", "no-answer", "before its function returned"),
        ("return [float('nan')]", "no-answer", "NaN"),
        ("return {1}", "no-answer", "a set is not a JSON value"),
        ("for _ in range(5000): x = [x]\nreturn x", "no-answer", "not JSON"),
        ("import absent", "crash", "[solver] python at an environment that has absent"),
        ("socket.socket()", "crash", "no network"),
    ],
)
def test_a_solvers_failure_is_one_line(runner, body, status, error):
    execution = runner.run(solver(body), 0)
    assert (execution.status, execution.answer) == (status, None)
    assert error in execution.error
    assert execution.error.isprintable()


def test_the_log_ends_with_a_traceback_of_the_solvers_own_lines(runner):
    log = runner.run(solver("print('x' * 100_000)\nreturn 1 / 0"), 0).log
    assert len(log) < 20_000
    assert 'Traceback (most recent call last):\n  File "solve.py", line 4' in log


@pytest.mark.parametrize("files", [{"other.py": ""}, {"solve.py": ""}])
def test_a_missing_entry_names_the_setting(runner, files):
    assert "[solver] entry" in runner.run(tree(files), 0).error


@pytest.mark.parametrize(
    "command",
    [["./solve"], ["sh", "solve"], ["python3", "main.py"], [sys.executable, "main.py"]],
)
def test_a_command_reads_stdin_and_prints_its_answer(command):
    files = tree({"solve": f"#!/bin/sh\n{SCRIPT}", "main.py": MAIN})
    with open_runner(command=command) as runner:
        assert answer_of(runner.run(files, 21)) == {"double": 42}


@pytest.mark.parametrize(
    ("files", "error"),
    [({}, "[solver] command"), ({"solve": "true"}, "executable"), ({"solve": "#!/no"}, "#! line")],
)
def test_a_tree_that_breaks_its_own_command_is_a_crash(files, error):
    with open_runner(command=["./solve"]) as runner:
        execution = runner.run(tree(files), 0)
    assert execution.status == "crash"
    assert error in execution.error


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"command": ["no-such-program"]}, "no-such-program"),
        ({"command": ["/no/such/program"]}, "command"),
        ({"python": "/no/such/python"}, "python"),
        ({"python": "/bin/true"}, "3.9 or newer"),
        ({"read": ["/no/such/data"]}, "read"),
    ],
)
def test_what_the_settings_name_must_exist(settings, error):
    with pytest.raises(UsageError, match=error), open_runner(**settings):
        pass


@pytest.mark.parametrize(
    "settings",
    [
        {"entry": "a.py:f", "command": ["a"]},
        {"entry": "a.py"},
        {"entry": "../a.py:f"},
        {"command": []},
    ],
)
def test_a_solver_starts_in_exactly_one_way(settings):
    with pytest.raises(ValidationError):
        SolverSettings(**settings)


def test_the_entry_has_a_default_unless_there_is_a_command():
    assert SolverSettings().entry == "solve.py:solve"
    assert SolverSettings(command=["a"]).entry is None


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_pools_work(runner, method):
    assert answer_of(runner.run(tree({"solve.py": POOL}), method)) == [4, 9]


def test_pools_work_in_a_command_too():
    with open_runner(command=["python3", "main.py"]) as runner:
        assert answer_of(runner.run(tree({"main.py": POOL}), 0)) == [4, 9]


def test_shared_values_and_executors_work(runner):
    body = """
        import concurrent.futures, multiprocessing
        with concurrent.futures.ProcessPoolExecutor(2) as pool:
            return multiprocessing.Value("i", pool.submit(abs, -3).result()).value
    """
    assert answer_of(runner.run(solver(body), 0)) == 3


def test_threads_and_event_loops_work(runner):
    body = """
        import asyncio
        return asyncio.run(asyncio.to_thread(subprocess.check_output, ["echo", "hi"], text=True))
    """
    assert answer_of(runner.run(solver(body), 0)) == "hi\n"


def test_a_solver_may_have_its_own_python_even_in_the_workspace(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    [packages] = tmp_path.glob(".venv/lib/*/site-packages")
    (packages / "mine.py").write_text("N = 7")
    (packages / "rsi/tasks").mkdir(parents=True)
    (packages / "rsi/tasks/grader.py").write_text("")
    with open_runner([tmp_path], python=tmp_path / ".venv/bin/python") as runner:
        assert answer_of(runner.run(solver("import mine\nreturn mine.N"), 0)) == 7
        assert "numpy" in runner.run(solver("import numpy"), 0).error
        peek = runner.run(solver("open(x)"), str(packages / "rsi/tasks/grader.py"))
    assert "PermissionError" in peek.error


def test_the_code_that_runs_inside_needs_only_python_3_9():
    for path in Path(inside.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))))
        names = [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
        names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
        assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names


def test_many_threads_each_get_their_own_trees_answer():
    trees = [solver(f"return [x, {n}]") for n in range(7)]
    with open_runner(workers=2) as runner, ThreadPoolExecutor(4) as threads:
        answers = threads.map(lambda n: answer_of(runner.run(trees[n % 7], n)), range(120))
        assert list(answers) == [[n, n % 7] for n in range(120)]


def test_a_command_may_answer_with_all_it_prints_and_be_given_the_seed():
    command = ["sh", "-c", "echo loss {seed}; echo warning >&2"]
    with open_runner(command=command, answer="output") as runner:
        assert answer_of(runner.run(solver("pass"), {"seed": 7})) == "warning\n\nloss 7\n"


def test_a_device_is_opened_only_if_it_is_named():
    opening = solver("return os.isatty(os.open('/dev/ptmx', os.O_RDWR | os.O_NOCTTY))")
    with open_runner() as runner:
        assert "PermissionError" in runner.run(opening, 0).error
    with open_runner(devices=["/dev/ptmx"]) as runner:
        assert answer_of(runner.run(opening, 0)) is True
    with pytest.raises(UsageError, match="no character device"):
        open_runner(devices=[__file__]).__enter__()
