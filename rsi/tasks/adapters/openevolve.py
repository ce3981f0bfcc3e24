"""An OpenEvolve evaluator, scored by OpenEvolve's own conventions."""

import json
from functools import partial
from importlib import resources
from typing import Any

from rsi.errors import UsageError
from rsi.settings.tasks import TaskSettings
from rsi.tasks.adapters.harness import FOLDER, OURS, Harness
from rsi.tasks.adapters.metric import bounded, seeded
from rsi.tasks.faults import shown
from rsi.tasks.task import Invalid, Task
from rsi.trees.tree import File, Tree

SCORE = "combined_score"


def openevolve_task(settings: TaskSettings) -> Task:
    statement = (
        f"{settings.statement}\n\nA fixed evaluator loads {settings.program} and scores it; higher "
        "is better. Keep the names and interfaces that it relies on. Where the file has "
        "EVOLVE-BLOCK markers, change only the lines between them."
    )
    grade = partial(_grade, settings)
    return Task(SCORE, statement.strip(), seeded, grade, failure_score=settings.failure_score)


def openevolve_harness(settings: TaskSettings, files: Tree) -> Harness:
    if settings.openevolve not in files:
        raise UsageError(
            f"{FOLDER}/ has no {settings.openevolve}; put it there, or correct [tasks] openevolve"
        )
    call = settings.model_dump(mode="json", include={"openevolve", "program", "arguments"})
    package = resources.files(__package__)
    ours = {
        "rsi_evaluate.py": package.joinpath("rsi_evaluate.py").read_bytes(),
        "call.json": json.dumps(call).encode(),
        "stand_in/openevolve/__init__.py": b"",
        "stand_in/openevolve/evaluation_result.py": package.joinpath("stand_in.py").read_bytes(),
    }
    files = files.changed({f"{OURS}/{name}": File(data) for name, data in ours.items()})
    return Harness(files, {"entry": f"{OURS}/rsi_evaluate.py:evaluate", "command": None})


def _grade(settings: TaskSettings, _: object, answer: Any) -> float:
    if not (isinstance(answer, dict) and isinstance(metrics := answer.get("metrics"), dict)):
        raise Invalid("the evaluator returned no metrics; return a dict or an EvaluationResult")
    try:
        score = float(metrics[SCORE]) if SCORE in metrics else _mean(metrics, settings)
    except (TypeError, ValueError, OverflowError):
        raise Invalid(f"the evaluator gave no number to score by: {shown(metrics)}") from None
    # Evaluators catch a program's crash, and report it as a score of 0.
    error = metrics.get("error") or metrics.get("timeout") is True
    if score == 0 and ((isinstance(error, str | bool) and error) or not settings.failure_score):
        raise Invalid(f"it scored 0: {json.dumps(metrics)} {answer.get('artifacts') or ''}")
    return bounded(SCORE, score, settings)


def _mean(metrics: dict[str, Any], settings: TaskSettings) -> float:
    numbers = {
        name: float(value)
        for name, value in metrics.items()
        if type(value) in (int, float) or value in ("nan", "inf", "-inf")
    }
    scores = [value for name, value in numbers.items() if name not in settings.features]
    if not (scores := scores or list(numbers.values())):
        raise ValueError("no metric is a number")
    return sum(scores) / len(scores)
