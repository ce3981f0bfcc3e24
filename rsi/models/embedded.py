"""The `local` kind: a model served by a child process, which starts at the first call."""

import json
import os
import secrets
import select
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Lock
from typing import IO, Any

from rsi.errors import Stopped, UsageError
from rsi.models.call import Account
from rsi.models.chat import ProviderError, Reply, Request
from rsi.models.client import Client
from rsi.models.endpoint import Endpoint
from rsi.models.failure import quote
from rsi.models.llamacpp import MOST_CHOICES, LlamaCppWire
from rsi.models.prices import find_price
from rsi.models.progress import show_progress
from rsi.models.transport import POLL_S, Transport
from rsi.settings.model import ModelSettings

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SERVER_ENVIRONMENT = {
    "OMP_WAIT_POLICY": "passive",  # threads that spin starve each other on shared cores
    "OPENBLAS_NUM_THREADS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


class EmbeddedModel:
    def __init__(
        self,
        settings: ModelSettings,
        account: Account,
        stop: Event,
        sleep: Callable[[float], object],
    ) -> None:
        self.name = settings.model or DEFAULT_MODEL
        self._settings = settings
        self._account = account
        self._stop = stop
        self._sleep = sleep
        self._turn = Lock()  # one call may fill the whole context
        self._server = ExitStack()
        self._process: subprocess.Popen[bytes]
        self._client: Client | None = None
        self._closed = False

    def complete(self, request: Request) -> Reply:
        with self.borrow() as client:
            return client.complete(request)

    @contextmanager
    def borrow(self) -> Iterator[Client]:
        """The running server's client, for one caller at a time."""
        with self._turn:
            if self._stop.is_set() or self._closed:
                raise Stopped
            if self._client is None or self._process.poll() is not None:
                self._client = self._start()
            try:
                yield self._client
            except ProviderError:
                if self._process.poll() is not None:
                    raise self._death() from None
                raise

    def close(self) -> None:
        self._closed = True
        self._server.close()

    def _start(self) -> Client:
        self._server.close()
        key = secrets.token_urlsafe(32)
        try:
            return self._await_server(self._spawn(key), key)
        except BaseException:
            self._server.close()
            raise

    def _await_server(self, reports: IO[bytes], key: str) -> Client:
        with show_progress(self.name) as show:
            for report in self._read(reports):
                match report:
                    case {"url": url, "context": context}:
                        return self._connect(Endpoint(url, key), context)
                    case {"error": message, "usage": usage}:
                        raise (UsageError if usage else ProviderError)(message)
                    case _:
                        show(report["stage"], report["done"], report["total"])
        raise self._death()

    def _spawn(self, key: str) -> IO[bytes]:
        self._log = self._server.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = self._server.enter_context(
            subprocess.Popen(
                [sys.executable, "-P", "-m", "rsi.models.server"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                bufsize=0,
                env=os.environ | SERVER_ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is for the loop, which then ends the server
            )
        )
        self._server.callback(self._process.kill)
        assert self._process.stdin and self._process.stdout  # noqa: PT018
        context = self._settings.context_tokens
        order = {"model": self.name, "key": key, "context": context, "slots": MOST_CHOICES}
        with suppress(BrokenPipeError):  # its log will say why
            self._process.stdin.write(f"{json.dumps(order)}\n".encode())
        return self._process.stdout

    def _read(self, reports: IO[bytes]) -> Iterator[Any]:
        poller = select.poll()
        poller.register(reports, select.POLLIN)
        while not self._stop.is_set():
            if poller.poll(POLL_S * 1000):
                if not (line := reports.readline()):
                    return
                yield json.loads(line)
        raise Stopped

    def _connect(self, endpoint: Endpoint, context_tokens: int) -> Client:
        settings = self._settings
        transport = Transport(endpoint, settings.timeout_s, self._stop)
        return Client(
            self.name,
            LlamaCppWire(transport, context_tokens),
            transport,
            find_price(settings, endpoint),
            settings.max_tokens,
            self._account,
            self._stop,
            self._sleep,
        )

    def _death(self) -> ProviderError:
        status = self._process.wait()
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return ProviderError(
            f"the server of {self.name} ended with status {status}, {quote(last_words)}; "
            "free some memory, lower context_tokens, or try another model"
        )
