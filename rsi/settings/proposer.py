"""[proposer]: who writes the changes, and in what form."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from rsi.settings.model import ModelSettings

EditForm = Literal["auto", "agent", "blocks", "files", "functions", "regions", "formulas"]
Word = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]

PROGRAMS = {"claude-code": "claude", "codex": "codex", "aider": "aider", "mini-swe-agent": "mini"}
SERVER_KEYS = ("kind", "base_url", "api_key_env", "max_tokens", "timeout_s")


class ProposerSettings(ModelSettings):
    edits: EditForm = Field(
        "auto",
        description="The form in which a model writes changes; `auto` suits the model and solver.",
    )
    edit_retries: int = Field(
        2, ge=0, le=10, description="How often an edit that fails is asked for again."
    )
    prompt_chars: int = Field(
        120_000, ge=2_000, description="The most characters in a prompt or a command's brief."
    )
    native_tools: bool = Field(
        True, description="Whether to try the server's own tool calls before the text form."
    )
    steps_per_proposal: PositiveInt = Field(
        30, description="The most replies that the agent gives for one proposal."
    )
    runs_per_proposal: NonNegativeInt = Field(
        80, description="The most practice runs and scripts that tools make for one proposal."
    )
    minutes_per_proposal: PositiveFloat = Field(
        15, description="The time after which the agent takes no further step."
    )
    usd_per_proposal: PositiveFloat = Field(
        1,
        description="The spend after which the agent takes no further step; also a preset's limit.",
    )
    distil: bool = Field(
        True, description="Whether a served model is asked for each lesson; if not, rsi writes it."
    )
    mix: bool = Field(
        True,
        description="Whether several proposals share a practice run. If not, or if the solver has "
        "a build step, they race one at a time.",
    )
    overlap: Literal["auto", "always", "never"] = Field(
        "auto",
        description="Whether a served model writes the next proposal while practice runs; `auto` "
        "does unless that model and runs that cost CPU time share this machine.",
    )
    stall_rounds: PositiveInt = Field(
        3, description="Rounds with no progress, after which one round makes a fresh start."
    )
    strong: ModelSettings | None = Field(
        None,
        description="A stronger model for fresh starts, as a table with the model keys above. "
        "Unless it has a `kind` or `base_url`, it is on the same server.",
    )
    tune_share: float = Field(
        0.25,
        ge=0,
        le=1,
        description="The share of proposals that tune constants marked `rsi:tune`; at 1, no model "
        "is asked.",
    )
    preset: Literal["claude-code", "codex", "aider", "mini-swe-agent"] | None = Field(
        None, description="A coding agent whose arguments and cost report rsi knows."
    )
    command: tuple[Word, ...] | None = Field(
        None, description="The program that edits a copy of the solver, with its arguments."
    )
    env: tuple[str, ...] = Field(
        (), description="Names of further environment variables that the command receives."
    )
    usd_per_call: NonNegativeFloat = Field(
        0, description="The allowance booked, in full, for each call of a command with no preset."
    )

    @property
    def program(self) -> tuple[str, ...]:
        return self.command or ((PROGRAMS[self.preset],) if self.preset else ())

    @property
    def in_pieces(self) -> bool:
        """Whether the model is shown one piece of the solver, in place of the whole brief."""
        small = self.kind == "local" and self.edits == "auto"
        return small or self.edits in ("functions", "regions", "formulas")

    @model_validator(mode="before")
    @classmethod
    def _share_the_server(cls, values: Any) -> Any:
        strong = values.get("strong") if isinstance(values, dict) else None
        if not isinstance(strong, dict) or values.get("kind") == "command":
            return values
        if "kind" in strong or "base_url" in strong:  # so that no key goes to another server
            return values | {"strong": {"kind": values.get("kind", "local")} | strong}
        return values | {"strong": {k: values[k] for k in SERVER_KEYS if k in values} | strong}

    @model_validator(mode="after")
    def _match_kind(self) -> Self:
        if self.kind == "command" and not (self.program and self.program[0]):
            raise ValueError('kind = "command" needs a program, such as command = ["my-agent"]')
        if self.kind == "command" and self.edits != "auto":
            raise ValueError("a command edits files in its own way; remove edits")
        for key in ("preset", "command", "env", "usd_per_call"):
            if (
                self.kind != "command"
                and getattr(self, key) != type(self).model_fields[key].default
            ):
                raise ValueError(f'{key} is only for kind = "command"; set that, or remove {key}')
        if not all(name.isidentifier() for name in self.env):
            raise ValueError('env takes names, not values, such as env = ["AGENT_TOKEN"]')
        if self.preset and not self.model:
            raise ValueError(f'preset = "{self.preset}" needs a model; add model = "..."')
        if self.preset and self.usd_per_call:
            raise ValueError("a preset's cost is read; set usd_per_proposal, not usd_per_call")
        if self.strong and self.strong.kind not in ("openai", "anthropic"):
            raise ValueError('the strong model needs kind = "openai" or "anthropic"')
        return self
