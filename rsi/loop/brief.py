"""What the proposer is told. Of hidden scoring it learns the verdicts and nothing else."""

import json
from functools import cached_property

from rsi.loop.desk import Desk
from rsi.loop.instances import Instances
from rsi.propose.proposer import Attempt, Brief
from rsi.store.proposals import UNTRIED
from rsi.text import one_line

_ATTEMPTS = 30
_EXAMPLE_CHARS = 1500


class Briefer:
    def __init__(self, desk: Desk, instances: Instances) -> None:
        self._desk, self._instances = desk, instances
        self._tasks = desk.setup.suite.names("practice")

    def brief(self, on_trial: tuple[str, ...]) -> Brief:
        setup = self._desk.setup
        return Brief(
            rules=self._desk.rules(),
            statements={name: setup.suite.tasks[name].statement for name in self._tasks},
            solver=setup.settings.solver,
            steer=self._desk.steer(),
            on_trial=on_trial,
            tried=[
                Attempt(proposal.summary, f"{proposal.fate} ({one_line(proposal.detail)})")
                for proposal in self._desk.ledger.proposals.latest(_ATTEMPTS)
                if proposal.fate not in ("on trial", UNTRIED)
            ],
            example=self._example,
        )

    @cached_property
    def _example(self) -> str:
        instance = self._instances.draw(self._tasks[0], 0, False).instance
        return one_line(json.dumps(_abridged(instance)), _EXAMPLE_CHARS)


def _abridged(value: object, items: int = 6) -> object:
    """Long lists cut short, so that every key of an instance is seen."""
    if isinstance(value, dict):
        return {key: _abridged(inner) for key, inner in value.items()}
    if isinstance(value, list):
        rest = [f"... {len(value) - items} more"] if len(value) > items else []
        return [*map(_abridged, value[:items]), *rest]
    return value
