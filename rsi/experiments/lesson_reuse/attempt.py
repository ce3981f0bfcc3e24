"""One try at one task, through the proposer's own tool-calling loop."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, Template

from rsi.experiments.lesson_reuse.corpus import Errand
from rsi.experiments.subject import Subject
from rsi.models.chat import Message
from rsi.propose.agent.tools import Finished, Toolbox, ToolError
from rsi.propose.agent.work import Limits, Work, work

_REMINDERS = 1
_REMINDER = "Call a tool: `read` for the next record, or `answer` if you have what is asked for."


@dataclass(frozen=True)
class Attempt:
    work: Work
    passed: bool
    saw_lesson: bool


def attempt(
    model: Subject, files: Mapping[str, str], errand: Errand, steps: int, lesson: str | None = None
) -> Attempt:
    """Only steps are limited: time would end a replay elsewhere, and money has its own caps."""
    given: str | None = None

    def read(folder: str, id: str) -> str:
        """Read the record with this ID in this folder."""
        if (path := f"{folder}/{id}") not in files:
            raise ToolError("this folder has no such record; check the ID, or try another folder")
        return files[path]

    def answer(value: str) -> str:
        """Give the answer, and finish."""
        nonlocal given
        given = value
        raise Finished("recorded")

    opening = Message("system", _rules().render(lesson=lesson)), Message("user", errand.question)
    reminders, before = iter([_REMINDER] * _REMINDERS), len(model.heard)
    done = work(
        model,
        opening,
        Toolbox([read, answer]),
        Limits(steps, seconds=math.inf, usd=math.inf),
        objection=lambda text: next(reminders, None),
    )
    heard = [request.messages[0].content for request in model.heard[before:]]
    saw_lesson = bool(lesson and heard and all(lesson in prompt for prompt in heard))
    return Attempt(done, errand.accepts(given), saw_lesson)


@cache
def _rules() -> Template:
    templates = Environment(loader=PackageLoader("rsi.experiments"), trim_blocks=True)
    return templates.get_template("errand.md.j2")
