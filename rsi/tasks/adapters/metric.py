"""A command that prints its own score: a training script, a benchmark, a test suite."""

import math
import re
from functools import partial

from rsi.settings.tasks import TaskSettings
from rsi.tasks.adapters.reading import NUMBER, as_number, ending, extracted
from rsi.tasks.task import Invalid, Task

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_VALUE = rf"({NUMBER}|[-+]?(?:nan|inf(?:inity)?)\b)"


def metric_task(settings: TaskSettings) -> Task:
    name = str(settings.metric)
    aim = "high" if settings.direction == "max" else "low"
    statement = (
        f"{settings.statement}\n\nA fixed command runs the solver's files, and prints {name}. "
        f"Make it as {aim} as you can by doing the work better. Keep the names and interfaces that "
        f"the evaluator relies on, and leave alone how {name} is measured and printed."
    )
    return Task(
        name,
        statement.strip(),
        seeded,
        partial(_grade, settings),
        settings.direction,
        settings.failure_score,
    )


def seeded(seed: int) -> dict[str, int]:
    return {"seed": seed}


def bounded(name: str, score: float, settings: TaskSettings) -> float:
    """A run that diverges is the solver's failure, so it must not stop the round."""
    failure = settings.failure_score or 0
    if not math.isfinite(score):
        raise Invalid(f"{name} is {score}")
    if score < failure if settings.direction == "max" else score > failure:
        raise Invalid(
            f"{name} is {score:g}, which is worse than a failure's {failure:g} "
            "([tasks] failure_score)"
        )
    return score


def _grade(settings: TaskSettings, _: object, answer: object) -> float:
    name, output = str(settings.metric), _COLOURS.sub("", str(answer))
    text = extracted(settings.extract, output) if settings.extract else _labelled(name, output)
    return bounded(name, as_number(text), settings)


def _labelled(name: str, output: str) -> str:
    """The last value in the first of these forms that occurs."""
    label = rf"(?<![\w./-]){re.escape(name)}(?![\w/-])"
    forms = (
        rf"""{label}["']?[ \t]*(?:[:=|][ \t]*)?["']?(?:[\w.]+\()?{_VALUE}""",  # loss: tensor(0.5)
        rf"(?<![\w.,]){_VALUE}[ \t%]*{label}",  # 12 passed
        rf"\A\s*{_VALUE}\s*\Z",
    )
    for form in forms:
        if found := re.findall(form, output, re.IGNORECASE):
            return str(found[-1])
    raise Invalid(
        f"it printed no `{name}: NUMBER` (for another form, set [tasks] extract); "
        f"its output ends {ending(output)}"
    )
