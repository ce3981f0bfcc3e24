"""[proposer]: who writes the changes, and in what form."""

from rsi.settings.model import ModelSettings


class ProposerSettings(ModelSettings):
    command: tuple[str, ...] | None = None
