"""OpenAI's chat completions interface, which is the gateway's own."""

import json
from collections.abc import Iterator

from rsi.gateway.order import Order
from rsi.models.wire import Body

read = Order.read


def write(reply: Body) -> Body:
    return reply


def stream(order: Order, reply: Body) -> Iterator[str]:
    """A whole reply as a stream. None of it goes out before its price and its fate are known."""

    def event(choices: list[Body], usage: Body | None = None) -> str:
        chunk = reply | {"object": "chat.completion.chunk", "choices": choices, "usage": usage}
        return f"data: {json.dumps(chunk)}\n\n"

    for choice in reply["choices"]:
        delta = dict(choice["message"])
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
        index, logprobs = choice["index"], choice.get("logprobs")
        yield event([{"index": index, "delta": delta, "logprobs": logprobs, "finish_reason": None}])
        yield event([{"index": index, "delta": {}, "finish_reason": choice["finish_reason"]}])
    if (order.stream_options or {}).get("include_usage"):
        yield event([], reply["usage"])
    yield "data: [DONE]\n\n"
