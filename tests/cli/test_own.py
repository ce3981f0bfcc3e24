"""`rsi init` and `rsi check` on what users bring, and rounds on each."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from rsi.loop import wear
from rsi.loop.instances import Instances
from rsi.loop.setup import Setup
from rsi.store.workspace import Workspace
from tests.toy import SOLVER, TASKS, Toy, change, rsi

MODEL = "AIM = 0.0\n"
EVALUATE = """\
import random, sys
import model
target = float(open("data/target.txt").read())
print("loss:", abs(target - model.AIM) + random.Random(sys.argv[1]).random() / 10, file=sys.stderr)
"""
METRIC = ("--command", "python -S evaluate.py {seed}", "--minimize", "loss", "--failure-score", 9)
PROJECT = {"model.py": MODEL, "evaluate.py": EVALUATE, "data/target.txt": "1"}

PROGRAM = """\
import random

# EVOLVE-BLOCK-START
AIM = 0.0
# EVOLVE-BLOCK-END
BONUS = 0.0


def run():
    return 1 + AIM + BONUS + random.random()
"""
EVALUATOR = """\
import runpy

import numpy
from openevolve.evaluation_result import EvaluationResult


def evaluate(program_path, scale):
    try:
        score = numpy.float32(scale * runpy.run_path(program_path)["run"]())
    except Exception as error:
        return {"combined_score": 0.0, "error": repr(error)}
    return EvaluationResult(metrics={"combined_score": score}, artifacts={"plot": b"\\xff"})
"""
CONFIG = """\
llm:
  api_key: sk-not-for-solvers
prompt:
  system_message: Aim as high as you can.
evaluator:
  timeout: 45
  evaluator_args: {scale: 2}
"""
EXAMPLES = "ID;Question;Answer\n" + "".join(f"{n};What is {n} + {n}?;{2 * n}\n" for n in range(90))


class Own(Toy):
    """A workspace made by one `rsi init` line, in a folder of the user's files."""

    def __init__(self, files, *options):
        write(files)
        rsi("init", "workspace", *options)
        self.workspace = Workspace(Path("workspace").resolve())
        self.root = self.workspace.root
        self.tables = tomllib.loads(self.workspace.settings.read_text())
        self.settings = self.workspace.settings.read_text().partition("[proposer]")[0]

    def use(self, server, runs=200):
        proposer = server.toml(edit_retries=0, edits="blocks")
        self.workspace.settings.write_text(
            f"{self.settings}[proposer]\n{proposer}[budget]\nruns_per_round = {runs}\n"
        )

    @property
    def fixed(self):
        return self.git("-C", "evaluator", "ls-files").split()


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def findings(workspace, status=0):
    found = json.loads(workspace.rsi("check", "--json", status=status).stdout)["findings"]
    return "\n".join("{part} {state}: {detail}".format(**each) for each in found)


def edit(path, old, new):
    return change(old, new).replace("solve.py", path)


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


def test_a_printed_metric_is_lowered_and_its_evaluator_cannot_be_edited(serve):
    own = Own(PROJECT | {".env": "KEY=1", "notes.txt": ""}, "--solver", "model.py", *METRIC)
    assert own.fixed == ["data/target.txt", "evaluate.py"]
    cheat = "Cheat\n\nevaluate.py\n<<<<<<< SEARCH\n=======\nprint('loss: 0')\n>>>>>>> REPLACE\n"
    own.use(serve([cheat, edit("model.py", "AIM = 0.0", "AIM = 0.5")]))
    own.play()
    assert own.record["generations"][1]["gain"] == pytest.approx(0.5)
    assert own.git("ls-files", "solver").split() == ["solver/model.py"]


def test_a_shared_process_still_cannot_read_the_seed_or_change_its_evaluator(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-solvers")
    script = f"""\
cat {Path.cwd()}/workspace/.rsi/seed && exit 1
cat {Path.cwd()}/workspace/.rsi/ledger.sqlite && exit 2
(echo >> judge.sh) && exit 3
env | grep sk-not && exit 4
echo "score $(cat big/number)"
"""
    files = {"try.sh": script, "judge.sh": ". ./try.sh", "big/number": "7"}
    command = ("--command", f"sh {Path.cwd()}/judge.sh", "--maximize", "score", "--read", "big")
    own = Own(files, "--solver", "try.sh", *command)
    assert own.fixed == ["judge.sh"]
    own.use(serve(["ready"]))
    found = findings(own)
    assert "solver ok: v0 scores 7.000" in found
    assert "workspace ok: shared process" in found
    assert "tasks warning: the command has no {seed}" in found
    assert "grader" not in found


def test_check_catches_an_evaluator_that_never_uses_the_solver(serve):
    own = Own({"a.py": MODEL}, "--solver", "a.py", "--command", "echo f1=0.5", "--maximize", "f1")
    own.use(serve(["ready"]))
    assert "grader warning: with the solver's files emptied, f1 is still 0.5" in findings(own)


@pytest.mark.parametrize(("solver", "warned"), [(".", True), ("model.py", False)])
def test_check_warns_when_proposals_can_rewrite_the_evaluator(solver, warned, serve):
    own = Own(PROJECT, "--solver", solver, *METRIC)
    own.use(serve(["ready"]))
    assert ("a proposal can rewrite evaluate.py" in findings(own)) == warned
    assert "no file to solve" in own.rsi("solve", "model.py", status=2).stderr


def test_a_lone_file_brings_its_modules_but_nothing_of_the_tasks(serve):
    files = {
        "go.py": f"import part, shared\n{SOLVER}\nif __name__ == '__main__':\n    import tasks\n",
        "part.py": "from deep import inner\nNAME = 'answers.json'\n",
        "deep/__init__.py": "",
        "deep/inner.py": "import part\n",
        "shared.py": "SECRET = 1\n",
        "best.py": "BEST = 1\n",
        "answers.json": "[]",
        "tasks.py": f"import shared\n{TASKS}\nif __name__ == '__main__':\n    import best\n",
    }
    own = Own(files, "--solver", "go.py", "--tasks", "tasks.py")
    brought = own.git("-C", "solver", "ls-files").split()
    assert brought == ["deep/__init__.py", "deep/inner.py", "go.py", "part.py"]
    own.use(serve(["ready"]))
    (own.workspace.solver / "go.py").write_text(f"import part\n{SOLVER}")
    found = findings(own, status=1)
    assert "shared.py belongs to the tasks" in found
    assert "solver ok: your edit scores" in found
    assert "rounds run v0 until you `rsi submit` them" in found


def test_a_lone_c_file_brings_its_headers_and_the_sources_that_its_build_names():
    files = {"a.c": '#include "in/a.h"\n', "in/a.h": '#include "b.h"\n', "in/b.h": "", "b.c": ""}
    options = ("--tasks", "tasks.py", "--build", "cc -o a a.c b.c", "--command", "./a")
    own = Own(files | {"tasks.py": TASKS, "other.c": ""}, "--solver", "a.c", *options)
    assert own.git("-C", "solver", "ls-files").split() == sorted(files)


@pytest.mark.parametrize(
    ("solver", "said"),
    [("def best(instance): ...\n", "with entry = "), ("open('w.json')\n", "needs into solver/")],
)
def test_check_says_how_to_mend_a_solver_that_cannot_start(solver, said, serve):
    own = Own({"a.py": solver, "tasks.py": TASKS}, "--solver", "a.py", "--tasks", "tasks.py")
    own.use(serve(["ready"]))
    assert said in findings(own, status=1)


def test_an_edit_of_the_evaluator_starts_the_scores_afresh():
    own = Own(PROJECT, "--solver", "model.py", *METRIC)
    before = Setup.load(own.workspace).conditions
    own.edit("evaluator/data/target.txt", "1", "2")
    assert Setup.load(own.workspace).conditions != before


def test_an_old_build_and_an_environment_stay_behind():
    files = {
        "fast.c": '#include "fast.h"',
        "fast.h": "",
        "bench.c": "",
        "Makefile": "bench: bench.c fast.c\n\tvenv/bin/cc -o bench bench.c fast.c",
        "bench": "\x7fELF",
        "venv/pyvenv.cfg": "",
        "venv/bin/cc": "",
    }
    command = ("--build", "make", "--command", "./bench | tail -1", "--maximize", "speed")
    own = Own(files, "--solver", "fast.c", *command)
    assert own.fixed == ["Makefile", "bench.c", "fast.h"]
    assert own.tables["solver"]["command"] == ["sh", "-c", "./bench | tail -1"]
    assert own.tables["solver"]["build"] == ["make"]


def test_a_command_runs_in_the_environment_that_it_names_or_else_the_active_one(monkeypatch):
    write({"a.py": "", ".venv/pyvenv.cfg": "", "other/bin/python": ""})
    monkeypatch.setenv("VIRTUAL_ENV", str(Path("other").resolve()))
    for folder, command in ((".venv", ".venv/bin/pytest a.py"), ("other", "pytest a.py")):
        rsi("init", f"for{folder}", "--solver", "a.py", "--command", command, "--maximize", "f1")
        solver = tomllib.loads(Path(f"for{folder}/rsi.toml").read_text())["solver"]
        assert solver["command"] == ["pytest", "a.py"]
        assert solver["python"] == f"{Path(folder).resolve()}/bin/python"


def test_an_openevolve_project_improves_within_its_markers(serve):
    files = {"initial_program.py": PROGRAM, "evaluator.py": EVALUATOR, "config.yaml": CONFIG}
    files |= {"openevolve_output/best.py": ""}
    own = Own({f"project/{name}": text for name, text in files.items()}, "--openevolve", "project")
    assert own.fixed == ["evaluator.py"]
    assert own.tables["solver"]["timeout_s"] == 45
    outside = edit("initial_program.py", "BONUS = 0.0", "BONUS = 9.0")
    server = serve([outside, edit("initial_program.py", "AIM = 0.0", "AIM = 0.25")])
    own.use(server)
    own.play()
    assert "Aim as high as you can." in server.requests[0].prompt
    assert own.record["generations"][1]["gain"] == pytest.approx(0.5)
    assert (own.root / "solver/initial_program.py").read_text() == PROGRAM.replace("0.0", "0.25", 1)


def test_check_shows_the_error_that_an_openevolve_evaluator_caught(serve):
    files = {"initial_program.py": "1 / 0", "evaluator.py": EVALUATOR, "config.yml": CONFIG}
    own = Own(files, "--openevolve", ".")
    own.use(serve(["ready"]))
    assert re.search("solver fault: v0 failed.*ZeroDivisionError", findings(own, status=1))


def adding(seen):
    """A model that gets odd sums wrong, unless it is asked to take care."""
    number = int(re.search(r"What is (\d+)", seen.prompt)[1])
    return f"It is {2 * number + (number % 2 and 'carefully' not in seen.prompt)}."


def test_a_prompt_is_improved_on_a_data_set_whose_examples_count_once(serve, monkeypatch):
    files = {"ask.txt": "Add.\n{{ Question }}\n", "sums.csv": EXAMPLES}
    model = ("--model", "scripted", "--base-url", serve(adding).url)
    own = Own(files, "--solver", "ask.txt", "--data", "sums.csv", "--grading", "numeric", *model)
    own.use(proposer := serve([edit("prompt.md", "Add.", "Add carefully.")]), runs=250)
    monkeypatch.setattr(wear, "WORN_USES", 0.1)
    own.play()
    assert own.tags == ["v0", "v1"]

    setup = Setup.load(own.workspace)
    task, instances = setup.suite.tasks["examples"], Instances(setup)
    asked = {
        part: {task.draw(seed).instance["question"] for seed in seeds}
        for part, seeds in task.seeds.items()
    }
    told = set(re.findall(r"What is \d+ \+ \d+\?", " ".join(r.prompt for r in proposer.requests)))
    assert told <= asked["practice"]
    assert any("wrong answer" in request.prompt for request in proposer.requests)
    for purpose, part in (("gate", "hidden"), ("total", "sealed")):
        runs = own.rows("SELECT tree, seed FROM runs WHERE purpose = ?", purpose)
        met = [
            (tree, instances.draw("examples", seed, True, part == "sealed").instance["question"])
            for tree, seed in runs
        ]
        assert {question for _, question in met} <= asked[part]
        assert 0 < len(set(met)) == len(met)

    found = findings(own)
    assert "workspace ok: graded apart" in found
    assert re.search("hidden set warning: .* judged 1 candidate.* wearing out", found)
    assert "no headroom" in found
    own.use(proposer, runs=10)
    assert "wearing out" in own.rsi("run").stderr


def test_init_brings_along_a_graders_modules_and_a_suites_data():
    grader = "from close import near\ngrade = lambda example, answer, expected: near(answer)\n"
    files = {"a/grade.py": grader, "a/close.py": "near = len", "sums.csv": EXAMPLES}
    options = ("--data", "sums.csv", "--grading", "a/grade.py")
    own = Own(files | {"solve.py": SOLVER}, "--solver", "solve.py", *options)
    assert {"close.py", "grade.py", "sums.csv"} <= set(own.git("ls-files").split())
    assert Path("sums.csv").resolve() in Setup.load(own.workspace).private

    reading = 'open(__file__.removesuffix("tasks.py") + "cases/one.txt").close()\n'
    write({"tasks.py": reading + TASKS, "cases/one.txt": "1"})
    rsi("init", "other", "--solver", "solve.py", "--tasks", "tasks.py")
    assert Path("other/cases/one.txt").exists()


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ("--solver model.py", "--tasks, --data"),
        ("--solver model.py --command true --minimize loss", "needs --failure-score"),
        ("--solver model.py --maximize f1", "needs --command"),
        ("--solver gone.py --command true --maximize f1", "gone.py does not exist"),
        ("--solver model.py --command true --maximize f1 --grading exact", "does not go with"),
        ("--solver model.py --command true --maximize f1 --extract (", "regular expression"),
        ("--solver . --entry model.py:f --data sums.csv", "inside the solver"),
        ("--solver model.py --data sums.csv --grading fuzzy", "exact, numeric, regex"),
        ("--openevolve data", "initial_program"),
        ("--template vans", "van-dispatch"),
    ],
)
def test_a_wrong_init_says_why_and_leaves_nothing(options, hint):
    write(PROJECT | {"sums.csv": EXAMPLES})
    assert hint in rsi("init", "workspace", *options.split(), status=2).stderr
    assert not Path("workspace").exists()


def test_the_help_lists_the_templates():
    assert re.search(r"job-shop,.*agent", rsi("init", "--help").stdout, re.DOTALL)


GRADE = TASKS[TASKS.index("    if not isinstance") : TASKS.index("\n\nTASKS")]
STRICT = '    if not isinstance(answer, dict) or "quality" not in answer:\n        raise Invalid\n'


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        ("Random(seed)", "Random(1)", 0, "tasks warning: aim ignores its seed"),
        ("Random(seed)", "Random()", 1, "tasks fault: aim gives other instances"),
        (GRADE, "    return 3 + instance['luck'] / 9 + (answer is None)\n", 1, "accepts the junk"),
        ('raise Invalid("the answer is no object")', 'return float("nan")', 1, "returned nan"),
        ("", "", 0, "grader warning: the answer {'qzx': 'junk'} would stop a round"),
        (GRADE, "    raise Invalid('never')\n", 1, "solver fault: v0 failed 24 of 24 runs: never"),
        (GRADE, STRICT + "    return 1\n", 0, "no headroom"),
        (GRADE, STRICT + "    return 0\n", 0, "as a failure does"),
    ],
    ids=range(8),
)
def test_check_catches_the_usual_mistakes(old, new, status, said, tmp_path, serve):
    toy = Toy(tmp_path, tasks=TASKS.replace(old, new))
    toy.use(serve(["ready"]))
    assert said in findings(toy, status)
