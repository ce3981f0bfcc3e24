"""The gateway's HTTP face on loopback. Each run's address holds a token of its own."""

import json
import select
from collections.abc import Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from rsi.gateway import completions, responses
from rsi.gateway.guest import Guest
from rsi.gateway.order import Refusal
from rsi.runs.broker import GATEWAY_HOST

MOST_BYTES = 4 << 20
_INTERFACES = {"chat/completions": completions, "responses": responses}


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, guests: Mapping[str, Guest]) -> None:
        self.guests = guests
        super().__init__((GATEWAY_HOST, 0), _Handler)

    def server_bind(self) -> None:
        """Without HTTPServer's look-up of the host's name, which can hang."""
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]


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
            case "POST", name if interface := _INTERFACES.get(name):
                served = guest.ask(content, interface.read, self._hung_up)
                order, reply = served.order, interface.write(served.body)
                if order.stream:
                    self._send("".join(interface.stream(order, reply)), kind="text/event-stream")
                else:
                    self._send(json.dumps(reply))
            case "GET", "models":
                models = [{"id": name, "object": "model"} for name in guest.models]
                self._send(json.dumps({"object": "list", "data": models}))
            case _:
                paths = "/chat/completions, /responses and /models, after $OPENAI_BASE_URL"
                raise Refusal(f"the gateway serves only {paths}", 404, "not_found")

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
            while size > 0 and (unwanted := self.rfile.read(min(size, 2**16))):
                size -= len(unwanted)  # a client reads no reply until it has sent all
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
