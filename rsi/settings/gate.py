"""[gate]: how a candidate is judged."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from rsi.settings.table import Table

if TYPE_CHECKING:
    from rsi.stats.rule import Rule


class GateSettings(Table):
    rule: Literal["sequential", "two-look"] = Field(
        default="sequential",
        description="Stop as soon as the evidence is enough, or take looks of a fixed size.",
    )
    second_look: bool = Field(
        default=True, description="Give a candidate that nearly passed the first look more runs."
    )
    false_keep: float = Field(
        default=0.10,
        ge=1e-6,
        le=0.25,
        description="How often a candidate that is no better may be kept.",
    )
    margin: float | None = Field(
        default=None,
        ge=0,
        description="The loss of score that a cheaper keep must rule out; by default just under "
        "a fifth of the noise left after pairing.",
    )
    max_usd_per_task: float | None = Field(
        default=None, ge=0, description="Refuse a candidate whose mean run costs more dollars."
    )
    batch: int = Field(
        default=1,
        ge=1,
        description="The fewest candidate runs between two looks; unless set, half the "
        "workers, up to a fiftieth of `runs_per_round`.",
    )

    def as_rule(self) -> "Rule":
        from rsi.stats.rule import Rule  # numpy and scipy: too slow for commands that only read

        return Rule(self.rule, **self.model_dump(exclude={"rule"}))
