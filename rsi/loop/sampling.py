"""Where a round cannot give every task its own hidden runs, each run draws one at random."""

import hashlib
from dataclasses import replace

from rsi.settings.file import Settings
from rsi.stats.budget import fewest_runs
from rsi.stats.rule import MANY_TASKS
from rsi.tasks.suite import Suite
from rsi.tasks.task import SetName

_GATED: tuple[SetName, ...] = ("hidden", "older")


def within_budget(suite: Suite, settings: Settings) -> Suite:
    """Large sets are sampled once covering them would take over half of a round."""
    counts = {name: len(suite.names(name)) for name in _GATED}
    large = tuple(name for name, count in counts.items() if count > MANY_TASKS)
    if not large or runs_to_cover(suite, settings) <= settings.budget.runs_per_round:
        return suite
    # A pool of either kind would mislead the other, so they count as different conditions.
    fingerprint = hashlib.sha256(f"{suite.fingerprint} sampling {large}".encode()).hexdigest()
    return replace(suite, sampled=large, fingerprint=fingerprint)


def runs_to_cover(suite: Suite, settings: Settings) -> int:
    """The least `runs_per_round` at which no set is sampled."""
    return 2 * fewest_runs(settings.gate.as_rule(), *(len(suite.names(name)) for name in _GATED))
