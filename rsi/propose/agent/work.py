"""The tool-calling loop. It knows a model, tools and limits, and nothing of solvers or rounds."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from rsi.models.chat import BadReply, Flaw, Message, Model, NoTools, ToolCall
from rsi.propose.agent.dialogue import Dialogue, Turn
from rsi.propose.agent.tools import RESULT_CHARS, Toolbox
from rsi.propose.proposer import Step
from rsi.text import counted, one_line

Ending = Literal["finished", "bad-call", "runaway", "over-budget", "oversized"] | Flaw

STRIKES = 3  # malformed calls in a row, or the same call with the same result
MOST_CALLS = 32  # in one reply
WARNING_AT = 3  # steps left
UNREADABLE = 'write a call as <tool_call>{"name": "...", "arguments": {...}}</tool_call>'


@dataclass(frozen=True)
class Limits:
    steps: int = 30  # replies of the model
    seconds: float = 900
    usd: float = 1.0  # checked before each step, so the last one may pass it
    chars: int = 120_000  # of the conversation


@dataclass(frozen=True)
class Work:
    ending: Ending
    detail: str  # the last reply's text if it finished, or else what went wrong
    steps: tuple[Step, ...]
    said: tuple[str, ...]  # the text of every reply
    native: bool  # whether the server was still taking native calls


def work(
    model: Model,
    opening: Sequence[Message],
    toolbox: Toolbox,
    limits: Limits,
    *,
    native: bool = True,
    spent: Callable[[], float] = lambda: 0.0,
    objection: Callable[[str], str | None] = lambda text: None,
    clock: Callable[[], float] = time.monotonic,
) -> Work:
    """Ask, and answer the calls, until a tool raises Finished or a reply calls none.

    `objection` may answer such a reply, and so keep the work going. `spent` is a running total
    of dollars. Only an outage, a spend cap or a stop is raised.
    """
    dialogue = Dialogue(opening, toolbox.specs, native)
    session = _Session(model, dialogue, toolbox, limits.chars, objection)
    start, usd_before = clock(), spent()
    try:
        for left in reversed(range(limits.steps)):
            if clock() - start > limits.seconds:
                raise _End("over-budget", f"it was still at work after {limits.seconds:g} s")
            if spent() - usd_before > limits.usd:
                raise _End("over-budget", f"it had spent more than ${limits.usd:g}")
            session.take_turn(left)
        raise _End("runaway", f"it had not finished after {counted(limits.steps, 'step')}")
    except _End as end:
        steps, said = tuple(session.steps), tuple(session.said)
        return Work(end.ending, end.detail, steps, said, dialogue.native)


@dataclass
class _End(Exception):
    ending: Ending
    detail: str


@dataclass
class _Session:
    model: Model
    dialogue: Dialogue
    toolbox: Toolbox
    chars: int
    objection: Callable[[str], str | None]
    steps: list[Step] = field(default_factory=list)
    said: list[str] = field(default_factory=list)

    def take_turn(self, left: int) -> None:
        turn = self._ask()
        self.said.append(turn.text)
        if len(turn.calls) > MOST_CALLS or turn.chars > self.chars // 2 > RESULT_CHARS:
            size = f"{counted(len(turn.calls), 'call')} in {turn.chars:,} characters"
            raise _End("oversized", f"one reply held {size}")
        if turn.calls:
            answers = [self._answer(call, turn) for call in turn.calls]
            self._refuse_a_rut(len(turn.calls))
        elif objection := self.objection(turn.text):
            answers = [objection]
        else:
            raise _End("finished", turn.text)
        if left <= WARNING_AT:
            answers[-1] += f"\n\n[{counted(left, 'step')} left: finish now]"
        self.dialogue.turns.append(replace(turn, answers=tuple(answers)))

    def _ask(self) -> Turn:
        dialogue = self.dialogue
        if dialogue.chars > self.chars:
            dialogue.shrink(self.chars * 3 // 4)  # well below, since each cut spoils the cache
        while True:
            try:
                return Turn.of(self.model.complete(dialogue.request()))
            except NoTools:
                dialogue.native = False
            except BadReply as error:
                before = dialogue.chars
                if error.kind == "too-long":
                    self.chars = before * 3 // 4
                    dialogue.shrink(self.chars)
                if dialogue.chars == before:
                    raise _End(error.kind, error.detail) from None

    def _answer(self, call: ToolCall, turn: Turn) -> str:
        room = max(min(RESULT_CHARS, self.chars // 5 // len(turn.calls)), 200)
        if call.name:
            step = self.toolbox.call(call.name, call.arguments, room)
        else:
            step = Step("", "", UNREADABLE, "malformed")
        self.steps.append(step)
        if step.status == "final":
            raise _End("finished", turn.text)
        return step.result if step.status == "ok" else f"Error: {step.result}"

    def _refuse_a_rut(self, new: int) -> None:
        """Calls in one reply count once, since the model has not yet heard of the first."""
        recent = self.steps[-(new + STRIKES - 1) :]
        if len(recent) < new + STRIKES - 1:
            return
        if all(step.status == "malformed" for step in recent):
            fault = one_line(recent[-1].result)
            raise _End("bad-call", f"{len(recent)} malformed calls in a row; the last: {fault}")
        if len(set(recent)) == 1:
            raise _End("runaway", f"it made the same {recent[0].tool} call {len(recent)} times")
