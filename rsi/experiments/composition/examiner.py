"""Puts one question to a model, in a conversation of its own, and marks the reply."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rsi.experiments.subject import Subject
from rsi.models.chat import BadReply, Message, Request
from rsi.tasks.planning.conditions import Case, Execution, Planning
from rsi.tasks.planning.grader import failure_of
from rsi.tasks.planning.problem import spelled
from rsi.text import one_line

_MARKER = "ANSWER:"
_MARKUP = re.compile(r"""[*`"'\[\]]""")


@dataclass(frozen=True)
class Marked:
    failure: str | None = None  # its kind
    detail: str = ""
    answer: str = ""

    @property
    def heard(self) -> bool:
        return self.failure != "too-long"


@dataclass(frozen=True)
class Examiner:
    model: Subject
    reasoning: bool

    def plan(self, asked: Planning) -> Marked:
        def mark(answer: str) -> tuple[str, str] | None:
            names = [name for name in re.split(r"[,\s]+", answer) if name]
            failure = failure_of(asked.problem, names)
            return (failure.kind, str(failure)) if failure else None

        return self._ask(_prompts().planning(asked), mark)

    def execute(self, asked: Execution) -> Marked:
        outcome = asked.outcome
        right = f"step {outcome}" if isinstance(outcome, int) else spelled(outcome)
        return self._ask(_prompts().execution(asked), _against(right))

    def judge(self, asked: Case) -> Marked:
        return self._ask(_prompts().case(asked), _against("yes" if asked.passes else "no"))

    def _ask(self, prompt: str, mark: Callable[[str], tuple[str, str] | None]) -> Marked:
        messages = Message("system", _prompts().rules().strip()), Message("user", prompt.strip())
        at_once = Request(messages, prefill=_MARKER, stop=("\n",))
        try:
            reply = self.model.complete(Request(messages) if self.reasoning else at_once)
        except BadReply as error:
            return Marked(error.kind, error.detail)
        if (answer := answer_in(reply.text)) is None:
            return Marked("parse", f"the reply does not hold {_MARKER}")
        failure, detail = mark(answer) or (None, "")
        return Marked(failure, detail, one_line(answer))


def answer_in(reply: str) -> str | None:
    """What follows the last marker, or a reply of one line. Case and Markdown are let pass."""
    text = _MARKUP.sub("", reply).strip().lower()
    _, marker, rest = text.rpartition(_MARKER.lower())
    first, *more = rest.strip().splitlines() or [""]
    return first.strip(" .") if marker or not more else None


def _against(right: str) -> Callable[[str], tuple[str, str] | None]:
    def parts(text: str) -> list[str]:
        return sorted(re.sub(r"\s", "", text).split(","))

    return lambda answer: None if parts(answer) == parts(right) else ("wrong", f"it is {right}")


@cache
def _prompts() -> Any:
    templates = Environment(
        loader=PackageLoader("rsi.experiments"), undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters["spelled"] = spelled
    return templates.get_template("composition.md.j2").module
