"""One HTTP POST, bounded in time and size, that `stop` can abort."""

import asyncio
import json
import ssl
from collections.abc import Mapping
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
            # Cancelling a task closes its socket at any stage, which a blocking read cannot do.
            # asyncio.run would wait for a name look-up that hangs.
            with closing(asyncio.new_event_loop()) as loop:
                try:
                    return loop.run_until_complete(self._watch(url, headers, body))
                finally:
                    loop.run_until_complete(loop.shutdown_asyncgens())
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

    async def _watch(self, url: str, headers: Mapping[str, str], body: str) -> Response:
        exchange = asyncio.create_task(self._exchange(url, headers, body))
        while not exchange.done():
            if self._stop.is_set():
                exchange.cancel()
            await asyncio.wait([exchange], timeout=POLL_S)
        if exchange.cancelled():
            raise Stopped
        return exchange.result()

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
