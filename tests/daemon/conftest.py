import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rsi.daemon.herald import Herald
from tests.daemon.running import LEAP_DAY, SMALL, Running


@pytest.fixture
def toy(toy):
    toy.configure(**SMALL, schedule=LEAP_DAY | {"retry_s": 0.05})
    return toy


@pytest.fixture
def start(toy, monkeypatch):
    """Starts daemons that last no longer than the test. Most are spared drawing the report."""

    def start(report=False, **options):
        if not report:
            monkeypatch.setattr(Herald, "refresh_report", lambda _: None)
        return daemons.enter_context(Running(toy, **options))

    with ExitStack() as daemons:
        yield start


@pytest.fixture
def inbox():
    """What apprise posts to `inbox.url`, on loopback."""

    class Inbox(list):
        status = 200

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            inbox.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(inbox.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    import apprise

    apprise.Apprise().add("json://127.0.0.1")  # loads its plugins once, for every fork
    inbox = Inbox()
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        inbox.url = f"json://127.0.0.1:{server.server_port}/hook-with-a-token"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield inbox
        server.shutdown()
