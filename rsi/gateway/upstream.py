"""Sends a solver's order through rsi's own client, which reserves, retries and hides the key."""

import json
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from rsi.gateway.dialects import Anthropic, Dialect, Embedded, OpenAI, as_request
from rsi.gateway.order import Order, Refusal, Turn
from rsi.models.call import Usage
from rsi.models.chat import BadReply, Model, NoTools, ProviderError, Request
from rsi.models.client import Client
from rsi.models.embedded import EmbeddedModel
from rsi.models.failure import quote
from rsi.models.openai import OpenAIWire
from rsi.models.prices import worst_case
from rsi.models.wire import Body, Choice, Completion, Wire
from rsi.settings.solver import SolverModel

_DIALECTS: dict[str, Dialect] = {"openai": OpenAI(), "anthropic": Anthropic(), "local": Embedded()}
_HARMLESS = Order(messages=[Turn(role="user", content="Say yes.")], max_tokens=16)


@dataclass(frozen=True)
class Answer:
    body: Body
    usd: float
    """At uncached prices, so that a warm cache cannot pass for a saving."""
    paid: float


@dataclass(frozen=True)
class Upstream:
    settings: SolverModel
    model: Model

    @contextmanager
    def prepare(self, order: Order) -> Iterator["Errand"]:
        dialect, name = _DIALECTS[self.settings.kind], self.settings.name
        if isinstance(self.model, EmbeddedModel):
            with self.model.borrow() as client:
                endpoint = client.transport.endpoint
                chat = OpenAIWire(replace(endpoint, url=f"{endpoint.url}/v1"), name, prefill=False)
                yield Errand(replace(client, wire=chat), dialect, order, name)
        else:
            assert isinstance(self.model, Client)
            yield Errand(self.model, dialect, order, name)


class Errand:
    """One order on its way to a model."""

    def __init__(self, client: Client, dialect: Dialect, order: Order, name: str) -> None:
        self._client, self._dialect, self._name = client, dialect, name
        self._request = request = as_request(order, client.max_tokens)
        self._relay = _Relay(client.wire, dialect, order)
        sent = client.transport.encode(self._relay.write(request))
        self.most_usd = worst_case(client.price, sent, (request.max_tokens or 0) * request.choices)

    def run(self, on_delay: Callable[[], None]) -> Answer:
        """Raises Refusal if the order is at fault. Any other error voids the run."""
        client = replace(self._client, wire=self._relay, on_delay=on_delay)
        try:
            reply = client.complete(self._request)
        except BadReply as bad:
            raise Refusal(bad.detail, code="context_length_exceeded") from None
        except NoTools as error:
            raise self._blame_order(str(error)) from None
        except ProviderError:
            if not self._relay.complaint:
                raise
            raise self._blame_order(quote(self._relay.complaint)) from None
        return self._answer(json.loads(reply.text), reply.usage)

    def _blame_order(self, complaint: str) -> Refusal:
        """Providers also say 400 of a retired model or a spent account: try a harmless order."""
        relay = _Relay(self._client.wire, self._dialect, _HARMLESS)
        replace(self._client, wire=relay).complete(as_request(_HARMLESS, self._client.max_tokens))
        return Refusal(f"the provider rejected the request: {complaint}")

    def _answer(self, choices: list[Body], usage: Usage) -> Answer:
        """The solver is not told of the cache either, so it cannot act on it."""
        body = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self._name,
            "choices": choices,
            "usage": {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
                "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
            },
        }
        if usage == Usage():  # the provider did not say
            return Answer(body, self.most_usd, self.most_usd)
        price = self._client.price
        return Answer(body, price(Usage(usage.input, usage.output)), price(usage))


class _Relay:
    """A wire whose one text is all the choices as JSON: a cut-off reply is the solver's affair."""

    def __init__(self, wire: Wire, dialect: Dialect, order: Order) -> None:
        self._wire, self._dialect, self._order = wire, dialect, order
        self.url, self.headers, self.most_choices = wire.url, wire.headers, order.n or 1
        self.complaint = ""
        """What the provider said of the last attempt, if it called it a bad request."""

    def write(self, request: Request) -> Body:
        self.complaint = ""
        return self._dialect.write(self._order, self._wire, request)

    def read(self, request: Request, text: str) -> Completion:
        completion = self._wire.read(request, text)
        if completion.error or any(choice.flaw == "too-long" for choice in completion.choices):
            return completion
        if not completion.choices:
            raise ValueError("no choices")
        whole = Choice(json.dumps(self._dialect.choices(completion, text)))
        return replace(completion, choices=(whole,))

    def adapt(self, sent: Body, complaint: str) -> bool:
        """Only what the gateway wrote adapts: one run's options must not change the next's."""
        self.complaint = complaint or "no message"
        ours = {"messages": [{"role": "user"}]} | {k: sent[k] for k in {"max_tokens"} & set(sent)}
        return self._wire.adapt(ours, complaint)
