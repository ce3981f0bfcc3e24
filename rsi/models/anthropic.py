"""Anthropic's messages dialect."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from rsi.models.call import Usage
from rsi.models.chat import Flaw, Message, Request, ToolCall
from rsi.models.endpoint import Endpoint
from rsi.models.wire import (
    Body,
    Choice,
    Completion,
    after_prefill,
    blocks,
    conversation,
    with_breakpoints,
)

FLAWS: dict[str | None, Flaw] = {
    "max_tokens": "cut-off",
    "model_context_window_exceeded": "cut-off",
    "pause_turn": "cut-off",
    "refusal": "refused",
}


class _OutputDetails(BaseModel):
    thinking_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_creation_input_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None
    output_tokens_details: _OutputDetails | None = None


class _Block(BaseModel):
    model_config = ConfigDict(extra="allow")  # thinking goes back whole, with its signature

    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


class _Reply(BaseModel):
    content: list[_Block] | None = None
    stop_reason: str | None = None
    usage: _Usage | None = None
    error: Any = None


class AnthropicWire:
    most_choices = 1

    def __init__(self, endpoint: Endpoint, model: str, prefill: bool) -> None:
        self.url = endpoint.url.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"
        key = {"x-api-key": endpoint.key} if endpoint.key else {}
        self.headers = {"anthropic-version": "2023-06-01"} | key
        self._model = model
        self._prefill = prefill

    def write(self, request: Request) -> Body:
        """Newer models reject `temperature`, and all reject a newline as a stop: send neither."""
        messages = with_breakpoints(_messages(conversation(request, self._prefill)))
        system = [each["content"] for each in messages if each["role"] == "system"]
        body: Body = {
            "model": self._model,
            "max_tokens": request.max_tokens,
            "messages": [each for each in messages if each["role"] != "system"],
        }
        if system:
            body["system"] = [{"type": "text", "text": text} for text in system[:-1]] + system[-1]
        if request.tools:
            body["tools"] = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters,
                }
                for tool in request.tools
            ]
        return body

    def adapt(self, sent: Body, complaint: str) -> bool:
        if sent["messages"][-1]["role"] != "assistant" or "prefill" not in complaint:
            return False
        self._prefill = False
        return True

    def read(self, request: Request, text: str) -> Completion:
        reply = _Reply.model_validate_json(text)
        usage = _usage(reply.usage) if reply.usage else None
        if reply.error:
            return Completion((), usage, error=(502, text))
        if reply.content is None:
            raise ValueError("no content")
        said = "".join(block.text for block in reply.content if block.type == "text")
        said = after_prefill(said, request.prefill, self._prefill)
        uses = [block for block in reply.content if block.type == "tool_use"]
        calls = tuple(ToolCall(use.id, use.name, json.dumps(use.input)) for use in uses)
        echo = [
            block.model_dump(exclude_unset=True)
            for block in reply.content
            if block.type != "text" or block.text.strip()  # empty text is refused
        ]
        return Completion((Choice(said, FLAWS.get(reply.stop_reason), calls, echo),), usage)


def _messages(messages: Sequence[Message]) -> list[Body]:
    """All the results of one turn's calls go in a single message from the user."""
    written: list[Body] = []
    for message in messages:
        if message.role != "tool":
            written.append({"role": message.role, "content": message.echo or message.content})
            continue
        result = {"type": "tool_result", "tool_use_id": message.answers, "content": message.content}
        earlier = blocks(written.pop()["content"]) if written[-1]["role"] == "user" else []
        written.append({"role": "user", "content": [*earlier, result]})
    return written


def _usage(usage: _Usage) -> Usage:
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    return Usage(
        input=usage.input_tokens + read + written,
        output=usage.output_tokens,
        cache_read=read,
        cache_write=written,
        reasoning=(usage.output_tokens_details or _OutputDetails()).thinking_tokens or 0,
    )
