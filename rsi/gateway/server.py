"""The gateway's HTTP face on loopback. Each run's address holds a token of its own."""

import json
import select
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from rsi.gateway.guest import Guest
from rsi.gateway.order import Order, Refusal
from rsi.models.wire import Body
from rsi.runs.broker import GATEWAY_HOST

MOST_BYTES = 4 << 20


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, guests: Mapping[str, Guest]) -> None:
        self.guests = guests
        super().__init__((GATEWAY_HOST, 0), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    timeout = 600

    def handle(self) -> None:
        with suppress(OSError):  # a run may be killed at any point
            self.handle_one_request()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        try:
            self._route()
        except Refusal as refusal:
            self._send(json.dumps(refusal.body), refusal.status)

    do_GET = do_POST  # noqa: N815

    def _route(self) -> None:
        token, _, path = self.path.partition("?")[0].strip("/").partition("/")
        content = self._read_body()
        if not (guest := self.server.guests.get(token)):
            raise Refusal("no run has this address; begin it with $RSI_GATEWAY", 404, "not_found")
        match self.command, path.removeprefix("v1/"):
            case "POST", "chat/completions":
                order, reply = guest.ask(content, self._hung_up)
                if order.stream:
                    self._send("".join(_events(order, reply)), kind="text/event-stream")
                else:
                    self._send(json.dumps(reply))
            case "GET", "models":
                models = [{"id": name, "object": "model"} for name in guest.models]
                self._send(json.dumps({"object": "list", "data": models}))
            case _:
                served = "POST $OPENAI_BASE_URL/chat/completions and GET $OPENAI_BASE_URL/models"
                raise Refusal(f"the gateway serves only {served}", 404, "not_found")

    def _read_body(self) -> bytes:
        try:
            if self.headers.get("transfer-encoding", "").lower() != "chunked":
                return self._read(int(self.headers.get("content-length", 0)), MOST_BYTES)
            body = bytearray()
            while size := int(self.rfile.readline(100).partition(b";")[0], 16):
                body += self._read(size, MOST_BYTES - len(body))
                self.rfile.readline(2)
            self.rfile.readline(2)
            return bytes(body)
        except ValueError:
            raise Refusal("the request's length cannot be read; send Content-Length") from None

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            raise Refusal(f"the request is over {MOST_BYTES >> 20} MB; send less", 413)
        return self.rfile.read(size)

    def _hung_up(self) -> bool:
        events = select.poll()
        events.register(self.connection, select.POLLRDHUP)
        return bool(events.poll(0))

    def _send(self, text: str, status: int = 200, kind: str = "application/json") -> None:
        content = text.encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(content)))
        self.send_header("connection", "close")
        self.send_header("x-should-retry", "false")  # the gateway has done what retries can
        self.end_headers()
        self.wfile.write(content)


def _events(order: Order, reply: Body) -> Iterator[str]:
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
