"""Where a model is served, and which key may be sent there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from rsi.errors import UsageError
from rsi.settings.model import ModelSettings, is_loopback

OPENAI, OPENROUTER, ANTHROPIC = "api.openai.com", "openrouter.ai", "api.anthropic.com"
DEFAULT_URLS = {"openai": f"https://{OPENAI}/v1", "anthropic": f"https://{ANTHROPIC}"}
DEFAULT_KEYS = {
    OPENAI: "OPENAI_API_KEY",
    OPENROUTER: "OPENROUTER_API_KEY",
    ANTHROPIC: "ANTHROPIC_API_KEY",
}
SHORTEST_SECRET = 8  # a placeholder such as "none" is also a word that replies need


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(default="", repr=False)
    key_env: str | None = None

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def loopback(self) -> bool:
        return is_loopback(self.url)

    def redact(self, text: str) -> str:
        """The text without the key, however JSON may have escaped it."""
        if len(self.key) < SHORTEST_SECRET:
            return text
        spellings = (rf"(?:\\?{re.escape(char)}|\\u(?i:{ord(char):04x}))" for char in self.key)
        return re.sub("".join(spellings), "[key]", text)


def find_endpoint(settings: ModelSettings, environ: Mapping[str, str]) -> Endpoint:
    """A provider's usual variable is read only for that provider's own host, over TLS."""
    url = settings.base_url or DEFAULT_URLS[settings.kind]
    parts = urlsplit(url)
    name = settings.api_key_env
    if name is None and parts.scheme == "https":
        name = DEFAULT_KEYS.get(parts.netloc)
    if name is None:
        return Endpoint(url)
    key = environ.get(name, "").strip()
    shown = name if name.isupper() else "the variable that api_key_env names"  # it may be a key
    if not key:
        raise UsageError(f"no key for {url}: {shown} is not set; export it with your key")
    if not re.fullmatch(r"[!-~]+", key):
        raise UsageError(f"{shown} holds a space or a character that no key has; export it again")
    return Endpoint(url, key, name)
