"""The keys that choose a language model."""

import ipaddress
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    HttpUrl,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from rsi.settings.table import Table

MOST_UNSTREAMED_TOKENS = 21_333  # Anthropic's limit for a reply that is sent in one piece


class ModelSettings(Table):
    kind: Literal["local", "openai", "anthropic", "command"] = Field(
        "local",
        description="The embedded model, an OpenAI-compatible server, Anthropic, or a program.",
    )
    model: str | None = Field(
        None,
        min_length=1,
        description="The server's name for the model; for `local`, a file, folder or repository.",
    )
    base_url: str | None = Field(
        None, description="The server's address, if it is not OpenAI or Anthropic itself."
    )
    api_key_env: str | None = Field(
        None, description="The name of the environment variable that holds the key."
    )
    max_tokens: PositiveInt = Field(
        8192, description="The most tokens in one reply, reasoning included."
    )
    timeout_s: PositiveFloat = Field(600, description="The most seconds that one call may take.")
    usd_per_mtok_in: NonNegativeFloat | None = Field(
        None, description="Dollars for a million input tokens, in place of the listed price."
    )
    usd_per_mtok_out: NonNegativeFloat | None = Field(
        None, description="Dollars for a million output tokens, in place of the listed price."
    )
    prefill: bool = Field(
        False, description="Whether the server can continue a reply that rsi has begun."
    )
    context_tokens: int = Field(
        4096, ge=256, description="The embedded model's room for a prompt and its replies."
    )

    @field_validator("base_url")
    @classmethod
    def _check_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        try:
            url = HttpUrl(address)
        except ValidationError:
            raise ValueError("give a whole address, such as http://localhost:11434/v1") from None
        if "@" in urlsplit(str(url)).netloc or url.query or url.fragment:
            raise ValueError("leave out the login and query; name a key with api_key_env")
        return str(url).rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _check_variable(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("give the name of an environment variable, not the key itself")
        return name

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if self.kind in ("openai", "anthropic") and self.model is None:
            raise ValueError(f'kind = "{self.kind}" needs a model; add model = "..."')
        if self.kind == "local" and self.base_url is not None:
            raise ValueError('the embedded model has no base_url; add kind = "openai" to use one')
        if (self.usd_per_mtok_in is None) != (self.usd_per_mtok_out is None):
            raise ValueError("set both usd_per_mtok_in and usd_per_mtok_out, or neither")
        if self.kind == "anthropic" and self.max_tokens > MOST_UNSTREAMED_TOKENS:
            raise ValueError(f"set max_tokens to at most {MOST_UNSTREAMED_TOKENS} for Anthropic")
        return self


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
