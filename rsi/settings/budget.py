"""[budget]: what the loop may spend."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from rsi.settings.table import Table


class BudgetSettings(Table):
    runs_per_round: PositiveInt = Field(
        3000, description="The most runs that a round makes, practice and hidden together."
    )
    minutes_per_round: PositiveFloat = Field(60, description="The longest that a round works.")
    usd_per_round: NonNegativeFloat = Field(2, description="The most that a round spends.")
    usd_per_day: NonNegativeFloat = Field(
        5, description="The most spent on one calendar day, in the schedule's time zone."
    )
    usd_total: NonNegativeFloat = Field(50, description="The most that this workspace ever spends.")
    transcripts_mb: PositiveFloat = Field(
        200, description="Room for raw model calls and failed runs' output; the oldest go first."
    )
