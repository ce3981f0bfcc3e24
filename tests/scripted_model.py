"""A scripted model server on loopback, in the OpenAI and Anthropic dialects.

    with ScriptedModel(["first reply", Fault(429), Say("half a rep", finish="length")]) as server:
        settings = ProposerSettings(**server.settings())   # or write server.toml() to rsi.toml
        ...
        assert "a hint" in server.requests[0].prompt

The script is a list of steps, of which the last repeats, or a function from a Seen to a step.
A step is a string, a Say, a use(...), a Fault, a Raw, a Drip, HANG or HANG_UP.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()  # never answer
HANG_UP = object()  # read the request, then close the connection
STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
STOP_REASONS["tool_calls"] = "tool_use"


@dataclass(frozen=True)
class Say:
    """A reply. `finish` is in OpenAI's words; `usage`, if given, is sent as it is."""

    text: str | None
    finish: str = "stop"
    usage: dict | None = None
    calls: tuple = ()  # each a tool's name and its arguments; a string is sent as it is


def use(tool, /, **arguments):
    """A reply that makes one native tool call."""
    return Say(None, "tool_calls", calls=((tool, arguments),))


@dataclass(frozen=True)
class Fault:
    status: int
    message: str = "scripted fault"
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """Any body at all: text, or a value to send as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Drip:
    """A body that never ends."""

    chunk: bytes = b" "
    every_s: float = 0.02


@dataclass(frozen=True)
class Seen:
    """One request, with its header names in lower case."""

    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        """The text of all its messages, the system prompt first."""
        contents = [self.body.get("system", []), *(m["content"] for m in self.body["messages"])]
        return "\n".join(text for content in contents for text in _texts(content))

    @property
    def last(self):
        """The text of its last message, such as a tool's result."""
        return "\n".join(_texts(self.body["messages"][-1]["content"]))


class ScriptedModel:
    def __init__(self, script):
        self.requests = []
        self.asked = threading.Event()
        self._script = script
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.next_step = self._next_step
        self._server.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, kind="openai", **others):
        return {"kind": kind, "model": "scripted", "base_url": self.url} | others

    def toml(self, kind="openai", **others):
        """The lines under [proposer]."""
        settings = self.settings(kind, **others)
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())

    def _next_step(self, seen):
        with self._lock:
            self.requests.append(seen)
            count = len(self.requests)
        self.asked.set()
        if callable(self._script):
            return self._script(seen)
        return self._script[min(count, len(self._script)) - 1]


class MemoryAccount:
    """An Account with no cap, which keeps what it is told."""

    def __init__(self):
        self.reserved = []  # (model, request, usd)
        self.receipts = {}
        self._lock = threading.Lock()

    def reserve(self, model, request, usd):
        with self._lock:
            self.reserved.append((model, request, usd))
            return len(self.reserved) - 1

    def settle(self, call, receipt):
        self.receipts[call] = receipt


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        step = self.server.next_step(seen)
        with suppress(ConnectionError):
            if step is HANG:
                self.server.closing.wait()
            elif isinstance(step, Drip):
                self._drip(step)
            elif step is not HANG_UP:
                self._send(_as_raw(step, seen))

    def _send(self, raw):
        content = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        for name, value in {"content-length": len(content), **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def _drip(self, drip):
        self.send_response(200)
        self.end_headers()
        while not self.server.closing.wait(drip.every_s):
            self.wfile.write(drip.chunk)

    def log_message(self, *args):
        pass


def _texts(content):
    if isinstance(content, str):
        return [content]
    return [block.get("text") or block.get("content", "") for block in content or ()]


def _as_raw(step, seen):
    if isinstance(step, Raw):
        return step
    if isinstance(step, Fault):
        error = {"message": step.message, "type": step.code, "code": step.code}
        return Raw({"error": error}, step.status, step.headers)
    say = step if isinstance(step, Say) else Say(step)
    tokens_in, tokens_out = len(seen.prompt) // 2 + 1, len(say.text or "") // 2 + 1
    ids = [f"call{len(seen.body['messages'])}x{place}" for place in range(len(say.calls))]
    calls = list(zip(ids, say.calls, strict=True))
    if seen.path.endswith("/messages"):
        content = [{"type": "text", "text": say.text}] if say.text else []
        content += [{"type": "tool_use", "id": id, "name": n, "input": a} for id, (n, a) in calls]
        usage = say.usage or {"input_tokens": tokens_in, "output_tokens": tokens_out}
        reason = STOP_REASONS.get(say.finish, say.finish)
        return Raw({"content": content, "stop_reason": reason, "usage": usage})
    choice = {"message": {"role": "assistant", "content": say.text}, "finish_reason": say.finish}
    for id, (name, arguments) in calls:
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": written}}
        choice["message"].setdefault("tool_calls", []).append(call)
    usage = say.usage or {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
    return Raw({"choices": [choice], "usage": usage})
