"""What a dialect must do, and what the dialects share."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from rsi.models.call import Usage
from rsi.models.chat import Flaw, Message, Request, ToolCall

Body = dict[str, Any]


@dataclass(frozen=True)
class Choice:
    text: str
    flaw: Flaw | None = None
    calls: tuple[ToolCall, ...] = ()
    echo: Any = None


@dataclass(frozen=True)
class Completion:
    """A reply with status 200, in no dialect."""

    choices: tuple[Choice, ...]
    usage: Usage | None
    usd: float | None = None  # if the provider says
    error: tuple[int, str] | None = None  # the status and body of an error inside it


class Wire(Protocol):
    url: str
    most_choices: int

    @property
    def headers(self) -> Mapping[str, str]: ...

    def write(self, request: Request) -> Body: ...

    def read(self, request: Request, text: str) -> Completion:
        """Raises ValueError if the text is no reply in this dialect."""

    def adapt(self, sent: Body, complaint: str) -> bool:
        """Stop sending a parameter that the server rejected. False if it rejected none."""


def conversation(request: Request, prefill: bool) -> tuple[Message, ...]:
    """The messages, ending in the prefill if the server continues one, else in a plea for it."""
    if not request.prefill.strip():
        return request.messages
    if prefill:  # Anthropic rejects one that ends in white space
        return *request.messages, Message("assistant", request.prefill.rstrip())
    *earlier, last = request.messages
    plea = f"{last.content}\n\nBegin your reply with exactly this text:\n{request.prefill}"
    return *earlier, replace(last, content=plea)


def after_prefill(text: str, prefill: str, continued: bool) -> str:
    """What follows the prefill. llama.cpp repeats it; a model that was asked to may add to it."""
    if not (whole := prefill.strip()):
        return text
    last_line = whole.splitlines()[-1].strip()
    if continued:
        repeats = [rf"\A\s*{re.escape(whole)}"]
    else:
        repeats = [rf"(?m)^[ \t`]*?{re.escape(opening)}" for opening in (whole, last_line)]
    for pattern in repeats:
        if repeat := re.search(pattern, text):
            text = text[repeat.end() :]
            break
    return text.removeprefix(prefill[len(prefill.rstrip()) :])


def as_object(arguments: str) -> Body:
    """A call's arguments, fit to be sent back: servers refuse a history that does not parse."""
    try:
        value = json.loads(arguments)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def blocks(content: str | list[Body]) -> list[Body]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _cached(content: str | list[Body]) -> list[Body]:
    """Content that ends a prefix which Anthropic's models should cache."""
    *earlier, last = blocks(content)
    return [*earlier, last | {"cache_control": {"type": "ephemeral"}}]


def with_breakpoints(messages: list[Body]) -> list[Body]:
    """Cache only what is likely to be sent again, since a write costs a quarter more.

    That is the system prompt, and a conversation that has already gone past one turn.
    """
    roles = [message["role"] for message in messages]
    last = {"user" if role == "tool" else role: index for index, role in enumerate(roles)}
    marked = {last.get("system"), last.get("user") if "assistant" in roles[:-1] else None}
    return [
        message | {"content": _cached(message["content"])} if index in marked else message
        for index, message in enumerate(messages)
    ]
