"""What the tools are asked to improve, the changes that they are offered, and the truth."""

import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from statistics import fmean

from benchmarks.peers.inside import landscape
from benchmarks.peers.inside.scoring import score, solver_of
from benchmarks.real_programs import FRESH, SOLVERS, TASK, shuffled_formulas
from rsi.tasks.builtin import van_dispatch
from tests.stats.landscapes import usual

INSIDE = Path(__file__).parent / "inside"
PARTS = 12


@dataclass(frozen=True)
class Change:
    """A new expression for the `return` line of one marked region."""

    region: str
    expression: str  # "{old}" stands for what the parent has there


@dataclass(frozen=True)
class Problem:
    start: str
    task: str  # the module that generates and grades, for the peers
    suite: str  # the same, for `rsi init --tasks`
    changes: Callable[[int], Iterator[Change]]
    runs: int
    proposals: int
    exact: bool = False  # a program's true score is known without measuring it

    @property
    def statement(self):
        return import_module(self.task).STATEMENT

    def true_gain(self, program):
        if self.exact:
            return round(solver_of(program)(None), 9)
        return _fresh_score(self.task, program) - _fresh_score(self.task, self.start)


@cache
def _fresh_score(task, program):
    """A randomised solver is seeded, so that every tool is held against the same baseline."""
    scores = []
    for seed in FRESH:
        random.seed(f"solver {seed}")
        scores.append(score(task, program, seed))
    return fmean(scores)


def _sum_of_parts():
    names = [f"part_{place}" for place in range(PARTS)]
    parts = [f"def {n}():\n    # rsi:begin {n}\n    return 0\n    # rsi:end\n\n\n" for n in names]
    total = " + ".join(f"{name}()" for name in names)
    return f"{''.join(parts)}def solve(instance):\n    return {total}\n"


def _terms(helpful, seed):
    """An idle change is still new code, so no tool can tell it from the others unscored."""
    for number, change in enumerate(usual(seed, helpful, PARTS)):
        term = f"{change.gain:.4f}" if change.gain else f"0 * {number}"
        yield Change(f"part_{change.place}", f"{{old}} + {term}")


def _simulated(helpful):
    suite, changes = str(INSIDE / "landscape_tasks.py"), partial(_terms, helpful)
    return Problem(_sum_of_parts(), landscape.__name__, suite, changes, 1200, 300, exact=True)


def _recorded(name):
    def changes(seed):
        return itertools.starmap(Change, itertools.cycle(shuffled_formulas(name, seed)))

    start = SOLVERS[name]()["solve.py"].data.decode()
    return Problem(start, van_dispatch.__name__, TASK, changes, 600, 150)


PROBLEMS = {
    "landscape": _simulated(helpful=0.2),
    "null": _simulated(helpful=0),
    **{name: _recorded(name) for name in SOLVERS},
}
