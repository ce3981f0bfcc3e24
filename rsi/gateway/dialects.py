"""A solver's order in a provider's terms, and the reply in OpenAI's, which every solver speaks."""

import json
from typing import Protocol

from rsi.gateway.order import NamedTool, Order, Refusal, Turn
from rsi.models.chat import Message, Request, ToolSpec
from rsi.models.wire import Body, Completion, Wire, as_object

_FINISHES = {None: "stop", "cut-off": "length", "refused": "content_filter"}
_TOOL_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_THOUGHTS = ("thinking", "redacted_thinking")


class Dialect(Protocol):
    def write(self, order: Order, wire: Wire, request: Request) -> Body: ...

    def choices(self, completion: Completion, text: str) -> list[Body]: ...


def as_request(order: Order, most_tokens: int) -> Request:
    asked = order.max_completion_tokens or order.max_tokens or most_tokens
    signatures = [tool.function for tool in order.tools or ()]
    return Request(
        tuple(map(_message, order.messages)),
        max_tokens=min(asked, most_tokens),
        choices=order.n or 1,
        tools=tuple(ToolSpec(each.name, each.description, each.parameters) for each in signatures),
    )


def _message(turn: Turn) -> Message:
    role = "system" if turn.role == "developer" else turn.role
    return Message(role, turn.content or "", answers=turn.tool_call_id or "")


class OpenAI:
    def write(self, order: Order, wire: Wire, request: Request) -> Body:
        """The wire knows the model, and this server's name for the token cap."""
        return wire.write(Request((), request.max_tokens)) | order.forwarded()

    def choices(self, completion: Completion, text: str) -> list[Body]:
        return [
            choice
            | {"index": index, "finish_reason": choice.get("finish_reason") or "stop"}
            | {"message": {"role": "assistant", "content": None} | choice.get("message", {})}
            for index, choice in enumerate(json.loads(text)["choices"])
        ]


class Embedded(OpenAI):
    def write(self, order: Order, wire: Wire, request: Request) -> Body:
        _refuse_choices(order)
        # A prompt left in another slot would take room from the context that they share.
        return super().write(order, wire, request) | {"id_slot": 0}


class Anthropic:
    def write(self, order: Order, wire: Wire, request: Request) -> Body:
        """Newer models reject the sampling options, so none is sent."""
        _refuse_choices(order)
        if (order.response_format or {}).get("type", "text") != "text":
            raise Refusal("this model is served without response_format; ask for JSON in words")
        messages = tuple(
            Message(message.role, message.content, answers=message.answers, echo=_blocks(turn))
            for message, turn in zip(request.messages, order.messages, strict=True)
        )
        body = wire.write(Request(messages, request.max_tokens, tools=request.tools))
        if order.stop:
            body["stop_sequences"] = [order.stop] if isinstance(order.stop, str) else order.stop
        if isinstance(order.tool_choice, NamedTool):
            body["tool_choice"] = {"type": "tool", "name": order.tool_choice.function.name}
        elif order.tool_choice and order.tools:
            body["tool_choice"] = {"type": _TOOL_CHOICES[order.tool_choice]}
        return body

    def choices(self, completion: Completion, text: str) -> list[Body]:
        [choice] = completion.choices
        message: Body = {"role": "assistant", "content": choice.text}
        finish = _FINISHES[choice.flaw]
        if choice.calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in choice.calls
            ]
            finish = finish if choice.flaw else "tool_calls"
        if thoughts := [block for block in choice.echo if block["type"] in _THOUGHTS]:
            message["reasoning_details"] = thoughts
        return [{"index": 0, "message": message, "finish_reason": finish}]


def _blocks(turn: Turn) -> list[Body] | None:
    """A turn that called tools goes back as the model wrote it, signed thinking first."""
    if not turn.tool_calls:
        return None
    return [
        *(block for block in turn.reasoning_details or () if block.get("type") in _THOUGHTS),
        *([{"type": "text", "text": turn.content}] if turn.content else []),
        *(
            {
                "type": "tool_use",
                "id": call.id,
                "name": call.function.name,
                "input": as_object(call.function.arguments),
            }
            for call in turn.tool_calls
        ),
    ]


def _refuse_choices(order: Order) -> None:
    if (order.n or 1) > 1:
        raise Refusal("this model gives one reply a call; leave out n, and call again")
