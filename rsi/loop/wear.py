"""How often the examples of a finite hidden set have helped to judge a candidate.

Every verdict tells the loop a little about those examples, so keeps come to fit them in particular.
"""

from dataclasses import dataclass

from rsi.store.ledger import Ledger
from rsi.store.tallies import GATE_USES
from rsi.tasks.suite import Suite
from rsi.text import counted

WORN_USES = 10
"""Verdicts for each example, on average. A rule of thumb."""


@dataclass(frozen=True)
class Wear:
    task: str
    size: int
    verdicts: int
    uses: int  # of one example in one verdict

    @property
    def worn(self) -> bool:
        return self.uses >= WORN_USES * self.size

    def __str__(self) -> str:
        if not self.verdicts:
            return f"the {self.size:,} hidden instances of {self.task!r} have judged nothing yet"
        used = (
            f"the {self.size:,} hidden instances of {self.task!r} have judged "
            f"{counted(self.verdicts, 'candidate')}, {self.uses / self.size:.1f} each on average"
        )
        if not self.worn:
            return f"{used}; they wear out at about {WORN_USES}"
        return f"{used}, and are wearing out; add new ones, and trust only the sealed total"


def wear(suite: Suite, ledger: Ledger) -> list[Wear]:
    """Counted across edits of the tasks, since added rows leave the old ones as they were."""
    sizes = suite.sizes("hidden")
    uses = GATE_USES.read(ledger.database) if sizes else {}
    return [
        Wear(task, sizes[task], *uses.get(task, (0, 0)))
        for task in suite.gated("hidden")
        if task in sizes
    ]


def worn_out(suite: Suite, ledger: Ledger) -> list[str]:
    return [str(each) for each in wear(suite, ledger) if each.worn]
