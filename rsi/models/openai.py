"""The chat completions dialect: OpenAI, OpenRouter, Ollama, llama.cpp and vLLM."""

import json
import re
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt

from rsi.models.call import Usage
from rsi.models.chat import Flaw, Message, Request, ToolCall
from rsi.models.endpoint import OPENAI, OPENROUTER, Endpoint
from rsi.models.wire import (
    Body,
    Choice,
    Completion,
    after_prefill,
    as_object,
    conversation,
    with_breakpoints,
)

PATH = "/chat/completions"
FLAWS: dict[str | None, Flaw] = {"length": "cut-off", "content_filter": "refused"}

# The common tokenizers spend a token or more on each of these.
PIECE = re.compile(r"[A-Za-z]+|[0-9]{1,3}|[!-/:-@\[-`{-~]+(?=\s)")
SMALLEST_CONTEXT = 2000
FULL_CONTEXTS = {2**power - spare for power in range(11, 19) for spare in (0, 1)}


class _Details(BaseModel):
    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None
    cache_n: NonNegativeInt | None = None
    upstream_inference_cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None
    cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    cost_details: _Details | None = None
    is_byok: bool = True


class _Function(BaseModel):
    name: str | None = None
    arguments: Any = None  # a string of JSON, but some servers send the value itself


class _Call(BaseModel):
    id: str | None = None
    function: _Function = _Function()
    extra_content: Any = None  # Gemini signs its reasoning here


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    reasoning_details: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None
    error: Any = None


class _Reply(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    timings: _Details | None = None
    error: Any = None


class OpenAIWire:
    most_choices = 1

    def __init__(self, endpoint: Endpoint, model: str, prefill: bool) -> None:
        self.url = endpoint.url.removesuffix(PATH) + PATH
        self.headers = {"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        self._host = endpoint.host
        self._model = model
        self._prefill = prefill
        # Ollama ignores the newer name, and OpenAI's reasoning models reject the older one.
        self._cap = "max_completion_tokens" if self._host == OPENAI else "max_tokens"
        self._rejected: set[str] = set()

    def write(self, request: Request) -> Body:
        messages = [_message(message) for message in conversation(request, self._prefill)]
        body: Body = {"model": self._model, "messages": messages, self._cap: request.max_tokens}
        if request.tools:
            body["tools"] = [{"type": "function", "function": asdict(t)} for t in request.tools]
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if self._prefill and request.prefill.strip():
            body |= {"continue_final_message": True, "add_generation_prompt": False}  # for vLLM
            if request.stop:
                body["stop"] = request.stop
        if self._host == OPENROUTER:
            body["plugins"] = [{"id": "context-compression", "enabled": False}]
            if "anthropic/" in self._model:
                body["messages"] = with_breakpoints(messages)
        return {name: value for name, value in body.items() if name not in self._rejected}

    def adapt(self, sent: Body, complaint: str) -> bool:
        if "max_tokens" in sent and re.search(r"\bmax_completion_tokens.{0,3} instead", complaint):
            self._cap = "max_completion_tokens"
            return True
        optional = {"temperature", "stop", "continue_final_message", "add_generation_prompt"}
        rejected = optional & sent.keys() & set(re.findall(r"\w+", complaint))
        self._rejected |= rejected
        return bool(rejected)

    def read(self, request: Request, text: str) -> Completion:
        reply = _Reply.model_validate_json(text)
        usage, usd = _usage(reply), _cost(reply.usage)
        if error := _error(reply):
            return Completion((), usage, usd, error)
        if reply.choices is None:
            raise ValueError("no choices")
        if (
            usage
            and self._host not in (OPENAI, OPENROUTER)
            and _was_truncated(request, usage.input)
        ):
            cause = f"the server dropped part of the prompt, and read {usage.input} tokens"
            return Completion((Choice(cause, "too-long"),), usage, usd)
        return Completion(tuple(self._choice(request, each) for each in reply.choices), usage, usd)

    def _choice(self, request: Request, choice: _Choice) -> Choice:
        if choice.message.refusal:
            return Choice(choice.message.refusal, "refused")
        text = after_prefill(choice.message.content or "", request.prefill, self._prefill)
        return Choice(text, FLAWS.get(choice.finish_reason), *_calls(request, choice.message))


def _message(message: Message) -> Body:
    if message.role == "tool":
        return message.plain() | {"tool_call_id": message.answers}
    return message.plain() | (message.echo or {})


def _calls(request: Request, message: _Message) -> tuple[tuple[ToolCall, ...], Body | None]:
    """The calls in a reply, and all but the text of the message that is to be sent back."""
    calls, echoes = [], []
    for place, call in enumerate(message.tool_calls or ()):
        name, written = call.function.name or "unnamed", call.function.arguments or "{}"
        arguments = written if isinstance(written, str) else json.dumps(written)
        calls.append(ToolCall(call.id or f"call_{len(request.messages)}_{place}", name, arguments))
        function = {"name": name, "arguments": json.dumps(as_object(arguments))}
        signed = call.model_dump(include={"extra_content"}, exclude_none=True)
        echoes.append({"id": calls[-1].id, "type": "function", "function": function} | signed)
    reasoning = {"reasoning_details", "reasoning_content"}
    echo = message.model_dump(include=reasoning, exclude_none=True) | {"tool_calls": echoes}
    return tuple(calls), echo if calls else None


def _usage(reply: _Reply) -> Usage | None:
    usage = reply.usage
    if usage is None or not usage.prompt_tokens or usage.completion_tokens is None:
        return None
    prompt = usage.prompt_tokens_details or _Details()
    return Usage(
        input=usage.prompt_tokens,
        output=usage.completion_tokens,
        cache_read=prompt.cached_tokens or (reply.timings or _Details()).cache_n or 0,
        cache_write=prompt.cache_write_tokens or 0,
        reasoning=(usage.completion_tokens_details or _Details()).reasoning_tokens or 0,
    )


def _cost(usage: _Usage | None) -> float | None:
    """OpenRouter's charge, and what the user's own key was charged upstream."""
    if usage is None or usage.cost is None:
        return None
    upstream = (usage.cost_details or _Details()).upstream_inference_cost or 0
    return usage.cost + (upstream if usage.is_byok else 0)


def _error(reply: _Reply) -> tuple[int, str] | None:
    error = reply.error
    for choice in reply.choices or ():
        if choice.error or choice.finish_reason == "error":
            error = choice.error or error or "the reply ended in an error"
    if not error:
        return None
    code = error.get("code") if isinstance(error, dict) else None
    status = code if isinstance(code, int) and 400 <= code < 600 else 502
    return status, json.dumps(error)


def _was_truncated(request: Request, tokens_read: int) -> bool:
    """Ollama cuts a prompt to its context, and shows it only by a count too low or too round."""
    pieces = sum(len(PIECE.findall(message.content)) for message in request.messages)
    if tokens_read in FULL_CONTEXTS:
        return tokens_read < 2 * pieces
    return SMALLEST_CONTEXT <= tokens_read < 0.9 * pieces
