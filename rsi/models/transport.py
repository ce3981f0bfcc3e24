"""One HTTP POST, bounded in time and size, that `stop` can abort."""

import asyncio
import json
import ssl
from collections.abc import Coroutine, Mapping
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Any

import httpx

from rsi.errors import Stopped
from rsi.models.endpoint import Endpoint
from rsi.models.failure import Failure

CONNECT_S = 2.5
POLL_S = 0.05
MOST_BYTES = 8 << 20
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str


class Transport:
    """Each call has its own connection: a stale one would fail in a way that may be billed."""

    def __init__(self, endpoint: Endpoint, timeout_s: float, stop: Event) -> None:
        self.endpoint = endpoint
        self._timeout_s = timeout_s
        self._stop = stop
        secure = endpoint.url.startswith("https:")
        self._tls = (
            httpx.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )

    def encode(self, body: Mapping[str, Any]) -> str:
        return self.endpoint.redact(json.dumps(body))

    def post(self, url: str, headers: Mapping[str, str], body: str) -> Response:
        """The response, free of the key, whatever its status. Raises Failure or Stopped."""
        try:
            return _run_until_stopped(self._exchange(url, headers, body), self._stop)
        except TimeoutError:
            cause = f"no whole reply within {self._timeout_s:g} s"
            raise Failure(cause, "raise timeout_s, or try later", retries=1, billed=True) from None
        except NEVER_SENT as error:
            cause = f"cannot connect ({self._describe(error)})"
            raise Failure(cause, "start the server, or correct base_url", retries=1) from None
        except httpx.HTTPError as error:
            cause = f"the connection broke ({self._describe(error)})"
            raise Failure(cause, "check the server and base_url", retries=2, billed=True) from None

    def _describe(self, error: httpx.HTTPError) -> str:
        return self.endpoint.redact(str(error) or type(error).__name__)

    async def _exchange(self, url: str, headers: Mapping[str, str], body: str) -> Response:
        async with (
            asyncio.timeout(self._timeout_s),  # httpx's own time-outs start again at every byte
            self._client() as client,
            client.stream("POST", url, headers=headers, content=body) as response,
        ):
            received = bytearray()
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > MOST_BYTES:
                    cause = f"the reply is over {MOST_BYTES >> 20} MB"
                    raise Failure(cause, "check the server and base_url", billed=True)
        text = self.endpoint.redact(received.decode(errors="replace"))
        return Response(response.status_code, response.headers, text)

    def _client(self) -> httpx.AsyncClient:
        try:
            return httpx.AsyncClient(
                headers={"content-type": "application/json", "accept-encoding": "identity"},
                verify=self._tls,
                timeout=httpx.Timeout(None, connect=CONNECT_S),
                trust_env=not self.endpoint.loopback,
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            cause = "the proxy in the environment cannot be used"
            raise Failure(cause, "set HTTPS_PROXY and ALL_PROXY to an http:// address") from None


def _run_until_stopped(exchange: Coroutine[None, None, Response], stop: Event) -> Response:
    """Cancelling a task closes its socket at any stage, which a blocking read does not allow."""
    with closing(asyncio.new_event_loop()) as loop:  # asyncio.run would wait for a hung look-up
        task = loop.create_task(exchange)
        try:
            while not task.done():
                if stop.is_set():
                    raise Stopped
                loop.run_until_complete(asyncio.wait([task], timeout=POLL_S))
            return task.result()
        finally:
            task.cancel()
            loop.run_until_complete(asyncio.gather(task, return_exceptions=True))
            loop.run_until_complete(loop.shutdown_asyncgens())
