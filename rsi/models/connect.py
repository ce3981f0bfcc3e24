"""From settings to a model."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from threading import Event

from rsi.errors import UsageError
from rsi.models.anthropic import AnthropicWire
from rsi.models.call import Account
from rsi.models.chat import Model
from rsi.models.client import Client
from rsi.models.embedded import EmbeddedModel
from rsi.models.endpoint import find_endpoint
from rsi.models.openai import OpenAIWire
from rsi.models.prices import find_price
from rsi.models.transport import Transport
from rsi.settings.model import ModelSettings


@contextmanager
def connect(
    settings: ModelSettings,
    account: Account,
    stop: Event,
    sleep: Callable[[float], object] | None = None,
) -> Iterator[Model]:
    """Checks the key and the price. Nothing is sent, downloaded or loaded until the first call."""
    sleep = sleep or stop.wait
    if settings.kind == "command":
        raise UsageError('kind = "command" is no chat model; use "local", "openai" or "anthropic"')
    if settings.kind == "local":
        with closing(EmbeddedModel(settings, account, stop, sleep)) as model:
            yield model
        return
    name = settings.model or ""
    endpoint = find_endpoint(settings, os.environ)
    price = find_price(settings, endpoint)
    dialect = AnthropicWire if settings.kind == "anthropic" else OpenAIWire
    wire = dialect(endpoint, name, settings.prefill)
    transport = Transport(endpoint, settings.timeout_s, stop)
    yield Client(name, wire, transport, price, settings.max_tokens, account, stop, sleep)
