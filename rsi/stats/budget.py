"""How one round's runs are shared out."""

from dataclasses import dataclass

from rsi.stats.rule import Rule


@dataclass(frozen=True)
class Split:
    """Runs for each part of a round. Together they never pass its budget."""

    reading_per_task: int
    practice: float
    gate: int
    total_per_task: int  # for each of the two solvers


def split_budget(budget: float, rule: Rule, n_tasks: int, n_older: int = 0) -> Split:
    """Share out a round's runs; `n_tasks` counts the hidden tasks."""
    reading = rule.reading_per_task(n_tasks)
    gate = min(rule.most_runs(n_tasks, n_older), int(budget / 4))
    total = max(1, round(min(budget / 25, 60) / n_tasks))
    return Split(reading, max(0.0, budget - gate - (reading + 2 * total) * n_tasks), gate, total)
