"""Solvers in C."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from rsi.errors import UsageError
from rsi.runs import build
from rsi.trees.tree import File, Tree
from tests.runs.helpers import answer_of, open_runner, solver, tree
from tests.toy import ONE_SHOT, TASKS, change, rsi

needs_c = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")

C = {"build": ["cc", "-o", "solve", "solve.c"], "command": ["./solve"]}
TIMES = """\
#include <stdio.h>
int main(void) {
    int x;
    scanf("%d", &x);
    printf("%d\\n", FACTOR * x);
}
"""


def times(factor):
    return tree({"solve.c": TIMES.replace("FACTOR", str(factor))})


def shell(script, **settings):
    return open_runner(build=["sh", "-c", script], **settings)


@needs_c
def test_each_tree_runs_its_own_build():
    with open_runner(**C) as runner:
        assert [answer_of(runner.run(times(n), 7)) for n in (2, 3, 2)] == [14, 21, 14]


@needs_c
def test_a_failed_build_is_the_runs_failure_with_the_compilers_first_error():
    with open_runner(**C) as runner:
        execution = runner.run(times("nothing"), 7)
    assert execution.status == "build"
    assert execution.error.startswith("the build failed: solve.c:5:")
    assert "nothing" in execution.error
    assert "nothing * x" in execution.log


def test_a_tree_is_built_once_however_many_runs_want_it():
    reader = solver("return open('stamp').read()")
    with shell("date +%N > stamp", workers=2) as runner, ThreadPoolExecutor(4) as threads:
        stamps = set(threads.map(lambda _: answer_of(runner.run(Tree(reader), 0)), range(8)))
        changed = answer_of(runner.run(reader.changed({"note": File(b"")}), 0))
    assert len(stamps) == 1
    assert changed not in stamps


def test_the_stalest_build_makes_room(monkeypatch):
    monkeypatch.setattr(build, "KEPT_BUILDS", 2)
    made = []
    builds = build.Builds(lambda source: made.append(source) or source)
    for factor in (1, 2, 1, 3, 1, 2):
        builds.of(times(factor))
    assert made == [times(factor) for factor in (1, 2, 3, 2)]


def test_a_build_writes_in_any_of_its_folders_and_its_links_bring_nothing_in(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    script = (
        f"cat {secret} > stolen; touch {tmp_path}/made; ln -s {secret} linked; mkfifo pipe; "
        "echo made > src/out; ln -s out src/alias"
    )
    body = "return [sorted(os.listdir()), open('stolen').read(), open('src/alias').read()]"
    with shell(script) as runner:
        answer = answer_of(runner.run(solver(body, {"src/in": ""}), 0))
    assert answer == [["solve.py", "src", "stolen"], "", "made\n"]
    assert list(tmp_path.iterdir()) == [secret]


def test_a_build_has_a_time_limit_of_its_own():
    with shell("sleep 100", build_timeout_s=0.2) as runner:
        assert runner.run(solver("pass"), 0).error.endswith("[solver] build_timeout_s")


def test_a_missing_compiler_is_the_users_to_install_and_no_proposals_failure():
    with pytest.raises(UsageError, match=r"\[solver\] build starts with no-such-cc"):
        open_runner(build=["no-such-cc"]).__enter__()


@needs_c
def test_a_proposal_that_does_not_compile_is_repaired_from_the_compilers_message(tmp_path, serve):
    line = 'int main(void) { puts("{\\"quality\\": %s}"); }'
    broken, mended = line.replace("puts(", "puts(oops ") % 0.5, line % 0.5
    edits = [change(line % 0, broken), change(broken, mended)]
    server = serve([edit.replace("solve.py", "solve.c") for edit in edits])
    (tmp_path / "solve.c").write_text(f"#include <stdio.h>\n{line % 0}\n")
    (tmp_path / "tasks.py").write_text(TASKS)
    files = ["--solver", tmp_path / "solve.c", "--tasks", tmp_path / "tasks.py"]
    rsi("init", tmp_path / "c", *files, "--build", "cc -o solve solve.c", "--command", "./solve")
    settings = tmp_path / "c" / "rsi.toml"
    start = settings.read_text().partition("[proposer]")[0]
    proposer = f"[proposer]\n{server.toml(**ONE_SHOT)}[budget]\nruns_per_round = 200\n"
    settings.write_text(start + proposer)

    assert "Kept as v1" in rsi("-C", tmp_path / "c", "run").stdout
    assert "the build failed: solve.c:2:" in server.requests[1].prompt
    assert [path.name for path in (tmp_path / "c" / "solver").iterdir()] == ["solve.c"]
