"""A conversation with a language model, in no provider's terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from rsi.errors import RsiError
from rsi.models.call import Usage

Flaw = Literal["cut-off", "empty", "refused", "too-long"]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # meant to be a JSON object, but as the model wrote it


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    answers: str = ""  # the id of the call whose result this is
    echo: Any = None  # what the provider wants back unchanged, such as signed reasoning

    def plain(self) -> dict[str, Any]:
        return {"role": self.role, "content": self.content}


@dataclass(frozen=True)
class Request:
    """What to ask. Only `messages` binds every model; see docs/models.md for the rest."""

    messages: tuple[Message, ...]
    max_tokens: int | None = None  # of visible text; the settings' cap always holds
    temperature: float | None = None
    stop: tuple[str, ...] = ()
    prefill: str = ""  # how the reply begins
    choices: int = 1  # the most replies wanted; only the embedded model gives more than one
    tools: tuple[ToolSpec, ...] = ()


@dataclass(frozen=True)
class Reply:
    """Whole replies only, at least one, without the prefill. Their cost is in the account."""

    texts: tuple[str, ...]
    usage: Usage = field(default_factory=Usage)
    calls: tuple[ToolCall, ...] = ()  # beside these, the text may be empty
    echo: Any = None

    @property
    def text(self) -> str:
        return self.texts[0]


class BadReply(Exception):
    """The model was reached and gave nothing usable. `too-long` is said of the prompt."""

    def __init__(self, kind: Flaw, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind
        self.detail = detail


class NoTools(Exception):
    """The server takes no tools with this model. It may still take the prompt without them."""


class ProviderError(RsiError):
    """An outage, a bad key, no credit or an unknown model. It is never evidence."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def complete(self, request: Request) -> Reply:
        """Raises BadReply, NoTools, ProviderError, OutOfMoney or Stopped. Thread-safe."""
