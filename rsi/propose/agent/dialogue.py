"""A conversation with tools, which can be put in the native form or in plain text."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from rsi.models.chat import Message, Reply, Request, ToolCall, ToolSpec
from rsi.propose.markdown import without_thought
from rsi.propose.prompts import clip, render

CALL = re.compile(r"<tool_call>\s*(?:```\w*\s*)?")
FORGOTTEN = "[dropped to save room; call the tool again if you need it]"
GIST_CHARS = 600


@dataclass(frozen=True)
class Turn:
    """A reply, and the answer to each of its calls. With no calls, the one answer is a remark."""

    text: str
    calls: tuple[ToolCall, ...]
    echo: object = None  # set if the calls were native
    answers: tuple[str, ...] = ()

    @classmethod
    def of(cls, reply: Reply) -> "Turn":
        if reply.calls:
            return cls(reply.text, reply.calls, reply.echo)
        # A model may go on to imagine the results.
        text = without_thought(reply.text).partition("<tool_result")[0]
        return cls(text, tuple(_calls_in(text)))

    @property
    def chars(self) -> int:
        said = len(json.dumps(self.echo)) if self.echo else len(self.text)
        return said + sum(map(len, self.answers))


@dataclass
class Dialogue:
    opening: Sequence[Message]
    tools: tuple[ToolSpec, ...]
    native: bool
    turns: list[Turn] = field(default_factory=list)

    @property
    def chars(self) -> int:
        return sum(len(each.content) for each in self.opening) + sum(t.chars for t in self.turns)

    def request(self) -> Request:
        history = [message for turn in self.turns for message in self._messages(turn)]
        if self.native:
            return Request((*self.opening, *history), tools=self.tools)
        first, *rest = self.opening
        first = replace(first, content=f"{first.content}\n\n{render('tools', tools=self.tools)}")
        return Request((first, *rest, *history))

    def shrink(self, chars: int) -> None:
        """Forget the oldest results until it fits, and then the oldest replies; never the last."""
        for forget in (_without_results, _as_gist):
            for place, turn in enumerate(self.turns[:-1]):
                if self.chars > chars:
                    self.turns[place] = forget(turn)

    def _messages(self, turn: Turn) -> Iterator[Message]:
        if self.native and turn.echo:
            yield Message("assistant", turn.text, turn.calls, echo=turn.echo)
            for call, answer in zip(turn.calls, turn.answers, strict=True):
                yield Message("tool", answer, answers=call.id)
            return
        yield Message("assistant", _in_text(turn).strip() or "…")
        results = [
            f"<tool_result>\n{answer.replace('</tool_result', '< /tool_result')}\n</tool_result>"
            for answer in turn.answers
        ]
        yield Message("user", "\n".join(results if turn.calls else turn.answers))


def _without_results(turn: Turn) -> Turn:
    return replace(turn, answers=tuple(min(each, FORGOTTEN, key=len) for each in turn.answers))


def _as_gist(turn: Turn) -> Turn:
    return replace(turn, text=clip(_in_text(turn), GIST_CHARS), echo=None)


def _in_text(turn: Turn) -> str:
    written = (
        f'<tool_call>{{"name": {json.dumps(call.name)}, "arguments": {call.arguments}}}</tool_call>'
        for call in turn.calls
    )
    return "\n".join([turn.text, *written]) if turn.echo else turn.text


def _calls_in(text: str) -> Iterator[ToolCall]:
    """A call that cannot be read is one with no name, which the model is then told of."""
    at, decoder = 0, json.JSONDecoder(strict=False)
    while found := CALL.search(text, at):
        try:
            call, at = decoder.raw_decode(text, found.end())
        except (ValueError, RecursionError):
            call, at = None, found.end()
        match call:
            case {"name": str(name), "arguments": str(arguments)}:
                yield ToolCall("", name, arguments)
            case {"name": str(name)}:
                yield ToolCall("", name, json.dumps(call.get("arguments", {})))
            case _:
                yield ToolCall("", "", "")
