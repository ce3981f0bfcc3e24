"""From the trace of any piece of work to one lesson: by a model, or else by rule."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rsi.errors import OutOfMoney
from rsi.models.chat import BadReply, Message, Model, ProviderError, Request
from rsi.propose.markdown import without_thought
from rsi.propose.prompts import clip, render
from rsi.propose.proposer import Attempt, Step
from rsi.text import one_line

LESSON_CHARS = 600
REAL_WORK = 5  # tool calls
PROMPT_CHARS = 24_000
LESSON = re.compile(r"^[ \t#*]*lesson[*]*:[*\s]*(.+?)(?:\n\s*\n|\Z)", re.I | re.M | re.S)


@dataclass(frozen=True)
class Trace:
    goal: str
    steps: Sequence[Step]
    outcome: str
    attempts: Sequence[Attempt] = ()  # the most telling first
    judged: bool = False  # whether the outcome is a verdict

    @property
    def is_real_work(self) -> bool:
        return self.judged or len(self.steps) >= REAL_WORK


@dataclass(frozen=True)
class Distilled:
    text: str
    by: Literal["model", "loop"]


def distil(trace: Trace, model: Model | None) -> Distilled:
    """There is always a lesson: finished work does not wait on a model that is silent or down."""
    text = ask_for_lesson(trace, model) if model else None
    return Distilled(text, "model") if text else Distilled(mechanical_lesson(trace), "loop")


def ask_for_lesson(trace: Trace, model: Model) -> str | None:
    """A turn of its own, with no tools and no other job."""
    story = render(
        "trace",
        goal=clip(trace.goal, 2_000),
        steps=map(abridged, trace.steps),
        attempts=trace.attempts[:30],
        outcome=trace.outcome,
    )
    prompt = render("distil", story=clip(story, PROMPT_CHARS), chars=LESSON_CHARS)
    try:
        reply = model.complete(Request((Message("user", prompt),)))
    except (BadReply, ProviderError, OutOfMoney):
        return None
    found = LESSON.search(without_thought(reply.text))
    text = one_line(found[1], LESSON_CHARS) if found else ""
    return text if len(text.split()) > 2 else None  # "none", "n/a" and the like


def mechanical_lesson(trace: Trace) -> str:
    """What the work came to, what was tried, and the error that it met most often."""
    parts = [one_line(trace.outcome, 140)]
    parts += [f"{one_line(a.summary, 90)}: {one_line(a.fate, 50)}" for a in trace.attempts[:2]]
    parts += _pitfall(trace.steps)
    if not trace.attempts:
        parts = [f"On: {one_line(trace.goal, 100)}", *parts, *_route(trace.steps)]
    return one_line(" ".join(f"{part.rstrip('.')}." for part in parts if part), LESSON_CHARS)


def abridged(step: Step) -> Step:
    """As much of a step as a lesson can use."""
    arguments, result = (clip(text, 400) for text in (step.arguments, step.result))
    return replace(step, arguments=one_line(arguments, 500), result=one_line(result, 500))


def _pitfall(steps: Sequence[Step]) -> list[str]:
    errors = [step for step in steps if step.status in ("failed", "malformed")]
    if not errors:
        return []
    counts = Counter((step.tool, step.result) for step in errors)
    error = max(errors, key=lambda step: counts[step.tool, step.result])
    later = steps[steps.index(error) :]
    cure = next((s for s in later if s.tool == error.tool and s.status in ("ok", "final")), None)
    said = f"{error.tool or 'A call'} failed with: {one_line(error.result, 110)}"
    return [said, f"It then worked with {one_line(cure.arguments, 110)}"] if cure else [said]


def _route(steps: Sequence[Step]) -> list[str]:
    used = dict.fromkeys(step.tool for step in steps if step.status in ("ok", "final"))
    return [f"The tools used, in order: {', '.join(used)}"] if used else []
