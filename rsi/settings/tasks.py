"""[tasks]: what the solver is scored on."""

from pydantic import Field

from rsi.settings.table import Table


class TaskSettings(Table):
    suite: str = Field(
        "tasks.py", description="A Python file that defines `TASKS`, or a built-in suite's name."
    )
