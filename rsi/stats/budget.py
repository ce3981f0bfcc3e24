"""How one round's runs are shared out."""

from dataclasses import dataclass

from rsi.stats.readiness import Claim
from rsi.stats.rule import OLDER_PAIRS, SCREEN, Rule, guard_runs, total

GATE_SHARE = 0.05
GATE_RUNS = 144  # enough for a gain of a third of a run's noise, or for a cheaper keep
GATE_MOST = 0.3  # of a small budget
PLAIN_RUNS = 32  # for a claim of one paired sd, should only half of it be true
TOTAL_SHARE = 0.012  # for each of the two solvers
TOTAL_RUNS = (8, 120)
TOTAL_GROWTH = 3


@dataclass(frozen=True)
class Split:
    """Runs for each part of a round. The gate may also spend what practice leaves."""

    reading_per_task: int
    practice: float
    gate: int
    least_gate: int  # a screen and the guards
    total_per_task: int  # for each of the two solvers

    def spare(self, claim: Claim | None) -> int:
        """What the gate gives back to practice, since a plain gain is certified in few runs."""
        if claim is None or claim.saving or not claim.paired_sd or claim.gain <= 0:
            return 0
        needed = PLAIN_RUNS * (claim.paired_sd / claim.gain) ** 2
        return int(max(self.gate - self.least_gate - needed, 0))

    def final_total(self, left: float, n_tasks: int) -> int:
        """Runs per task for the total, which takes some of what the gate has left."""
        most = max(TOTAL_GROWTH * self.total_per_task, self.reading_per_task)
        return max(self.total_per_task, min(int(left) // (2 * n_tasks), most))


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
    least = 2 * total(SCREEN, n_tasks) + guard_runs(n_older)
    return Split(reading, rest - gate, gate, least, total_per_task)


def fewest_runs(rule: Rule, n_tasks: int, n_older: int = 0) -> int:
    """What a round needs besides practice: a reading, the smallest gate, and a total."""
    per_task = rule.reading_per_task(n_tasks) + 2 * max(1, round(TOTAL_RUNS[0] / n_tasks))
    return per_task * n_tasks + 2 * total(SCREEN, n_tasks) + _older_runs(n_older)


def _older_runs(n_older: int) -> int:
    return total(OLDER_PAIRS, n_older) if n_older else 0
