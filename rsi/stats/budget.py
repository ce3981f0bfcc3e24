"""How one round's runs are shared out."""

from dataclasses import dataclass

from rsi.stats.rule import OLDER_PAIRS, SCREEN, Rule, total

GATE_SHARE = 0.05
GATE_RUNS = 144  # enough for a gain of a third of a run's noise, or for a cheaper keep
GATE_MOST = 0.3  # of a small budget
TOTAL_SHARE = 0.012  # for each of the two solvers
TOTAL_RUNS = (8, 120)


@dataclass(frozen=True)
class Split:
    """Runs for each part of a round. The gate may also spend what practice leaves."""

    reading_per_task: int
    practice: float
    gate: int
    total_per_task: int  # for each of the two solvers


def split_budget(budget: float, rule: Rule, n_tasks: int, n_older: int = 0) -> Split:
    """Share out a round's runs; `n_tasks` counts the hidden tasks.

    Practice finds the gains, so it gets all that the others can spare. It gets nothing where the
    budget is below `fewest_runs`.
    """
    reading = rule.reading_per_task(n_tasks)
    wanted = max(GATE_SHARE * budget, min(GATE_RUNS, GATE_MOST * budget))
    gate = max(wanted, 2 * total(SCREEN, n_tasks)) + _older_runs(n_older)
    gate = min(gate, rule.most_runs(n_tasks, n_older))
    totals = min(max(TOTAL_SHARE * budget, TOTAL_RUNS[0]), TOTAL_RUNS[1])
    total_per_task = max(1, round(totals / n_tasks))
    rest = max(0.0, budget - (reading + 2 * total_per_task) * n_tasks)
    gate = int(min(gate, rest))
    return Split(reading, rest - gate, gate, total_per_task)


def fewest_runs(rule: Rule, n_tasks: int, n_older: int = 0) -> int:
    """What a round needs besides practice: a reading, the smallest gate, and a total."""
    per_task = rule.reading_per_task(n_tasks) + 2 * max(1, round(TOTAL_RUNS[0] / n_tasks))
    return per_task * n_tasks + 2 * total(SCREEN, n_tasks) + _older_runs(n_older)


def _older_runs(n_older: int) -> int:
    return total(OLDER_PAIRS, n_older) if n_older else 0
