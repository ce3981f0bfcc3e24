"""OpenAI's Responses interface, as far as chat completions can stand in for it. It has no state."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from rsi.gateway.order import Order, validated
from rsi.models.wire import Body

_UNFINISHED = {"length": "max_output_tokens", "content_filter": "content_filter"}


class _Item(BaseModel):
    type: Literal["message", "function_call", "function_call_output"] = "message"
    role: Any = None
    content: Any = None
    call_id: Any = None
    name: Any = None
    arguments: Any = None
    output: Any = None


class _Text(BaseModel):
    format: dict[str, Any] = {}
    verbosity: Any = None


class _Ask(BaseModel):
    """Only the shape is checked here. The values are checked as an Order's."""

    model_config = ConfigDict(extra="forbid")

    input: list[_Item]
    instructions: Any = None
    max_output_tokens: Any = None
    tools: list[dict[str, Any]] | None = None
    tool_choice: Any = None
    text: _Text = _Text()
    reasoning: dict[str, Any] | None = None
    model: Any = None
    stream: Any = None
    temperature: Any = None
    top_p: Any = None
    parallel_tool_calls: Any = None


def read(body: Any) -> Order:
    if isinstance(body, dict) and isinstance(body.get("input"), str):
        body = body | {"input": [{"role": "user", "content": body["input"]}]}
    ask = validated(_Ask, body)
    same = {"model", "stream", "temperature", "top_p", "parallel_tool_calls"}
    choice = ask.tool_choice
    chat = ask.model_dump(include=same) | {
        "messages": _messages(ask),
        "max_tokens": ask.max_output_tokens,
        "tools": [_nested(tool) for tool in ask.tools or ()] or None,
        "tool_choice": _nested(choice) if isinstance(choice, dict) else choice,
        "response_format": _nested(ask.text.format) if ask.text.format else None,
        "verbosity": ask.text.verbosity,
        "reasoning_effort": (ask.reasoning or {}).get("effort"),
    }
    return Order.read(chat)


def _nested(flat: Body) -> Body:
    """Chat completions put a thing's fields under the name of its type."""
    kind, fields = str(flat.get("type")), {k: v for k, v in flat.items() if k != "type"}
    return {"type": kind} | ({kind: fields} if fields else {})


def _messages(ask: _Ask) -> list[Body]:
    messages = [{"role": "system", "content": ask.instructions}] if ask.instructions else []
    for item in ask.input:
        if item.type == "message":
            messages.append({"role": item.role, "content": item.content})
        elif item.type == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item.call_id, "content": item.output})
        else:
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            function = {"name": item.name, "arguments": item.arguments}
            call = {"id": item.call_id, "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
    return messages


def write(reply: Body) -> Body:
    [choice, *_], usage = reply["choices"], reply["usage"]
    message, unfinished = choice["message"], _UNFINISHED.get(choice["finish_reason"])
    part = {"type": "output_text", "text": message["content"], "annotations": []}
    said = {"type": "message", "role": "assistant", "content": [part]}
    calls = [
        {"type": "function_call", "call_id": call.get("id"), **call.get("function", {})}
        for call in message.get("tool_calls") or ()
    ]
    items = [said, *calls] if message["content"] else calls
    return {
        "id": reply["id"],
        "object": "response",
        "created_at": reply["created"],
        "model": reply["model"],
        "status": "incomplete" if unfinished else "completed",
        "incomplete_details": unfinished and {"reason": unfinished},
        "output": [
            item | {"id": f"item_{n}", "status": "completed"} for n, item in enumerate(items)
        ],
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "output_tokens": usage["completion_tokens"],
            "total_tokens": usage["total_tokens"],
            "output_tokens_details": usage["completion_tokens_details"],
        },
    }


def stream(order: Order, response: Body) -> Iterator[str]:
    for number, (name, fields) in enumerate(_steps(response)):
        event = {"type": f"response.{name}", "sequence_number": number} | fields
        yield f"event: response.{name}\ndata: {json.dumps(event)}\n\n"


def _steps(response: Body) -> Iterator[tuple[str, Body]]:
    yield "created", {"response": response | {"status": "in_progress", "output": []}}
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            [part], inner = item["content"], at | {"content_index": 0, "logprobs": []}
            yield "output_item.added", at | {"item": item | {"content": []}}
            yield "content_part.added", inner | {"part": part | {"text": ""}}
            yield "output_text.delta", inner | {"delta": part["text"]}
            yield "output_text.done", inner | {"text": part["text"]}
            yield "content_part.done", inner | {"part": part}
        else:
            yield "output_item.added", at | {"item": item | {"arguments": ""}}
            yield "function_call_arguments.delta", at | {"delta": item.get("arguments")}
            yield "function_call_arguments.done", at | {"arguments": item.get("arguments")}
        yield "output_item.done", at | {"item": item}
    yield response["status"], {"response": response}
