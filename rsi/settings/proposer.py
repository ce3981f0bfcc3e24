"""[proposer]: who writes the changes, and in what form."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, StringConstraints, model_validator

from rsi.settings.model import ModelSettings

EditForm = Literal["auto", "blocks", "files", "functions", "regions", "formulas"]
Word = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]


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
    mix: bool = Field(
        True,
        description="Whether several proposals share a practice run. If not, or if the solver has "
        "a build step, they race one at a time.",
    )
    distil: bool = Field(
        True, description="Whether a served model is asked for each lesson; if not, rsi writes it."
    )
    command: tuple[Word, ...] | None = Field(
        None, description="The program that edits a copy of the solver, with its arguments."
    )
    env: tuple[str, ...] = Field(
        (), description="Names of further environment variables that the command receives."
    )
    usd_per_call: NonNegativeFloat = Field(
        0, description="The allowance booked, in full, for each call of the command."
    )

    @model_validator(mode="after")
    def _match_kind(self) -> Self:
        if self.kind == "command" and not (self.command and self.command[0]):
            raise ValueError('kind = "command" needs a program, such as command = ["my-agent"]')
        if self.kind == "command" and self.edits != "auto":
            raise ValueError("a command edits files in its own way; remove edits")
        for key in ("command", "env", "usd_per_call"):
            if (
                self.kind != "command"
                and getattr(self, key) != type(self).model_fields[key].default
            ):
                raise ValueError(f'{key} is only for kind = "command"; set that, or remove {key}')
        if not all(name.isidentifier() for name in self.env):
            raise ValueError('env takes names, not values, such as env = ["AGENT_TOKEN"]')
        return self
