"""The keys that choose a language model."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from rsi.settings.table import Table


class ModelSettings(Table):
    kind: Literal["local", "openai", "anthropic", "command"] = "local"
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens: PositiveInt = 8192
    timeout_s: PositiveFloat = 600
    usd_per_mtok_in: NonNegativeFloat | None = None
    usd_per_mtok_out: NonNegativeFloat | None = None
