from importlib import import_module
from typing import get_args

import pytest

from rsi.loop.control import Control
from rsi.loop.instances import Instances
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.report.pictures import scene_charts
from rsi.store.pictures import Scene, Solution, Subject, read_pictures
from rsi.store.workspace import Workspace
from tests.toy import Toy, change, rsi

LONE_VANS = """\
def solve(instance):
    return [[stop] for stop in range(1, len(instance["demands"]))]
"""

FULL_VANS = change(
    '    return [[stop] for stop in range(1, len(instance["demands"]))]',
    """\
    routes, demands = [[]], instance["demands"]
    for stop in range(1, len(demands)):
        if sum(demands[other] for other in routes[-1]) + demands[stop] > instance["capacity"]:
            routes.append([])
        routes[-1].append(stop)
    return routes""",
)


@pytest.mark.parametrize("subject", get_args(Subject))
def test_each_subject_draws_a_valid_answer_and_names_an_invalid_one(subject):
    task = import_module(f"rsi.tasks.builtin.{subject}")
    instance = task.generate(0)
    alone = {
        "van_dispatch": lambda: [[stop] for stop in range(1, len(instance["demands"]))],
        "bin_packing": lambda: [[item] for item in range(len(instance["items"]))],
    }
    answer = alone[subject]() if subject in alone else task.baseline(instance)
    objective = task.objective(instance, answer)
    solutions = [
        Solution(tag="v0", answer=None, objective=None),
        Solution(tag="v1", answer=answer, objective=objective),
    ]
    failed, solved = scene_charts(
        Scene(task="", subject=subject, instance=instance, solutions=solutions)
    )
    assert failed.title == "v0: no valid answer"
    assert f"{objective:,.0f}" in solved.title
    assert len(solved.svg) > 2000 + len(failed.svg)
    assert "stroke: #" not in solved.svg  # every colour follows the page's theme
    assert "fill: #" not in solved.svg


def test_a_keep_has_both_solvers_drawn_on_one_practice_instance(tmp_path, serve):
    tasks = "from rsi.tasks.builtin.van_dispatch import TASK\n\nTASKS = [TASK]\n"
    toy = Toy(tmp_path, LONE_VANS, tasks)
    toy.use(serve([FULL_VANS]))
    assert toy.play().outcome == "kept"
    [scene] = read_pictures(toy.workspace).scenes
    practice = Instances(Setup.load(toy.workspace)).draw("van-dispatch", 0, False)
    assert scene.instance == practice.instance
    before, after = scene.solutions
    assert (before.tag, after.tag) == ("v0", "v1")
    assert after.objective < before.objective


def test_the_report_takes_missing_pictures_unless_a_round_or_stop_is_in_the_way(tmp_path):
    workspace = Workspace(tmp_path / "tour")
    rsi("init", workspace.root, "--template", "tour")

    def is_drawn():
        rsi("-C", workspace.root, "report")
        return "v0: length" in workspace.record.with_name("report.html").read_text()

    with writing(workspace, Control()):
        assert not is_drawn()
    rsi("-C", workspace.root, "flag", "STOP", "on")
    assert not is_drawn()
    rsi("-C", workspace.root, "flag", "STOP", "off")
    assert is_drawn()
