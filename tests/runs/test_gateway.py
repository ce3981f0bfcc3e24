import socket
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from rsi.errors import RsiError
from rsi.runs.landlock import landlock_abi
from tests.runs.helpers import answer_of, open_runner, solver

URLLIB = "import urllib.request as r; return r.urlopen(url, b'hi').read().decode()"


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


class Shout(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.upper())


def host(port):
    env = {"RSI_GATEWAY": f"http://127.0.0.1:{port}"}
    visit = SimpleNamespace(env=env, waited_s=0, usd=0, trace="", check=lambda: None)
    return SimpleNamespace(port=port, admit=lambda: nullcontext(visit))


@pytest.fixture(scope="module", params=sorted({1, landlock_abi()}))
def connected(request):
    with Server(("127.0.0.1", 0), Shout) as server:
        Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            with open_runner(gateway=host(server.server_port), abi=request.param) as runner:
                yield runner
        finally:
            server.shutdown()


def client(body):
    return solver(f"url = os.environ['RSI_GATEWAY']; port = int(url.split(':')[2])\n{body}")


@pytest.mark.parametrize(
    "body",
    [
        URLLIB,
        f"url = url.replace('127.0.0.1', 'localhost'); {URLLIB}",
        "import httpx; return httpx.post(url, content='hi').text",
        "import asyncio, httpx\n"
        "return asyncio.run(httpx.AsyncClient().post(url, content='hi')).text",
    ],
)
def test_a_stock_http_client_reaches_the_gateway(connected, body):
    assert answer_of(connected.run(client(body), 0)) == "HI"


@pytest.mark.parametrize(
    "attempt",
    [
        "socket.create_connection(('127.0.0.1', x))",
        "socket.socket().sendto(b'1', socket.MSG_FASTOPEN, ('127.0.0.1', x))",
        "socket.socket().sendmsg([b'1'], [], socket.MSG_FASTOPEN, ('127.0.0.1', x))",
        "socket.create_connection(('127.0.0.1', port)).connect(('127.0.0.1', x))",
        "socket.socket(type=socket.SOCK_DGRAM)",
        "socket.socket(socket.AF_INET6)",
        "socket.socket().bind(('127.0.0.1', 0))",
    ],
)
def test_it_reaches_nothing_else(connected, attempt):
    with socket.create_server(("127.0.0.1", 0)) as other:
        execution = connected.run(client(attempt), other.getsockname()[1])
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()
    assert execution.error.startswith(("OSError: [Errno 101]", "PermissionError"))


def test_a_run_cannot_flood_the_loop_with_connections(connected):
    flood = "for _ in range(1000): socket.create_connection(('127.0.0.1', port))"
    assert "ConnectionRefusedError" in connected.run(client(flood), 0).error
    assert answer_of(connected.run(client(URLLIB), 0)) == "HI"


def test_a_dead_gateway_is_not_the_solvers_failure():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        runner = open_runner(gateway=host(silent.getsockname()[1]))
        with runner, pytest.raises(RsiError, match="gateway"):
            runner.run(client(URLLIB), 0)
