import json
import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from rsi.cli.main import app
from tests.toy import BETTER, SOLVER, Toy, change, rsi

ESCAPE = "\x1b[2J\x1b]0;title\x07[bold]"


def leaves(group=None, path=()):
    for name, command in (group or get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command, (*path, name))
        else:
            yield pytest.param((*path, name), command, id=" ".join((*path, name)))


@pytest.mark.parametrize(("words", "command"), list(leaves()))
def test_every_commands_help_has_an_example_that_parses(words, command):
    example = command.help.partition("Example: ")[2].splitlines()[0].partition(" > ")[0]
    typed = shlex.split(example)
    assert typed[: len(words) + 1] == ["rsi", *words]
    command.make_context(words[-1], typed[len(words) + 1 :])


def test_help_loads_nothing_heavy():
    code = "import sys, rsi.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "git", "httpx", "pydantic", "structlog"} & set(loaded)


def test_the_library_loads_without_git_http_or_a_workspace():
    code = "import sys, rsi; rsi.Pool, rsi.judge, rsi.climb; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"git", "httpx", "sqlite3", "rsi.store"} & set(loaded)


def test_the_record_reads_as_text_within_80_columns_and_as_json(toy, serve):
    toy.use(serve([change("AIM = 0.0", "AIM = 0.3", f"Aim {ESCAPE} higher " + "and so on " * 12)]))
    ran = toy.rsi("run")
    assert "\x1b" not in ran.stdout + ran.stderr
    for command in (["status"], ["log"], ["show", "v1"], ["show", "r1"]):
        text = toy.rsi(*command).stdout
        assert "v1" in text
        assert "\x1b" not in text
        assert max(map(len, text.splitlines())) <= 80
        assert toy.json(*command)
    assert "[bold]" in toy.rsi("show").stdout
    assert "v0 to v1" in toy.rsi("show", "v7", status=2).stderr


def test_check_says_what_a_round_costs_and_can_detect(toy, serve):
    toy.use(serve(["ready"]))
    findings = {found["part"]: found for found in toy.json("check")["findings"]}
    assert {"settings", "confinement", "tasks", "solver", "proposer"} <= findings.keys()
    assert "400 runs" in findings["round"]["detail"]
    assert "can detect" in findings["gate"]["detail"]


def test_check_refuses_a_budget_too_small_to_learn_from(toy, serve):
    toy.use(serve(["ready"]))
    toy.configure(budget={"runs_per_round": 20})
    assert "runs_per_round" in toy.rsi("check", status=1).stderr


def test_check_names_a_path_that_the_solver_was_denied(tmp_path, serve):
    (data := tmp_path / "table.txt").write_text("0.0")
    toy = Toy(tmp_path, SOLVER.replace("AIM = 0.0", f"AIM = float(open({str(data)!r}).read())"))
    toy.use(serve(["ready"]))
    said = toy.rsi("check", status=1).stderr
    assert "table.txt" in said
    assert "read" in said
    toy.configure(solver={"read": [str(data)]})
    assert toy.json("check")["ok"]


def test_compare_scores_an_edit_on_practice_instances_only(toy):
    toy.edit("solver/solve.py", "AIM = 0.0", "AIM = 0.3")
    found = toy.json("compare", "v0", "solver", "--runs", 20)
    assert found["interval"][0] < found["gain"] == pytest.approx(0.3, abs=0.03)
    assert toy.rows("SELECT purpose, count(*) FROM runs GROUP BY 1") == [("compare", 40)]


def test_a_solver_against_itself_gives_the_noise_floor_from_stored_runs_if_it_can(toy):
    first = toy.json("compare", "v0", "v0")
    runs = toy.count("runs")
    assert first["run_sd"] == pytest.approx(0.1, abs=0.03)
    assert first["repeat_sd"] == 0
    assert (toy.json("compare", "v0", "v0")["run_sd"], toy.count("runs")) == (first["run_sd"], runs)
    assert "noise floor" in toy.rsi("compare", "v0", "v0").stdout.lower()


def test_rescore_interleaves_generations_and_records_the_result(toy, serve):
    toy.use(serve([BETTER]))
    toy.play()
    assert toy.json("rescore", "v0", "v1", "--runs", 10)["v1"]["gain"] == pytest.approx(0.3, 0.1)
    assert toy.record["total"]["instances"] == 10
    trees = [tree for (tree,) in toy.rows("SELECT tree FROM runs WHERE purpose = 'rescore'")]
    assert len(set(trees[:10])) == len(set(trees[10:])) == 2
    assert list(toy.json("rescore", "--runs", 2)) == ["v0", "v1"]


def test_solve_and_grade_agree_on_a_public_instance(tmp_path, shared):
    workspace, instance = tmp_path / "vans", shared / "data/cvrp/A-n32-k5.vrp"
    rsi("init", workspace)
    published = rsi("-C", workspace, "grade", instance, instance.with_suffix(".sol"), "--json")
    assert json.loads(published.stdout)["objective"] == 784

    (answers := tmp_path / "answers.jsonl").write_text(
        rsi("-C", workspace, "solve", instance, "--json").stdout
    )
    solved = json.loads(answers.read_text())
    graded = json.loads(rsi("-C", workspace, "grade", instance, answers, "--json").stdout)
    assert (solved["valid"], solved["objective"]) == (True, graded["objective"])
    assert solved["objective"] > 784


def test_a_malformed_instance_file_gets_one_line(tmp_path):
    rsi("init", tmp_path / "vans")
    (tmp_path / "broken.vrp").write_text("NAME : broken\nNODE_COORD_SECTION\n1 x\n")
    [line] = rsi("-C", tmp_path / "vans", "solve", tmp_path / "broken.vrp", status=2).stderr.split(
        "\n"
    )[:-1]
    assert "broken.vrp" in line
