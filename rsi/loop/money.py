"""The one account that every paid call is charged to."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from rsi.errors import OutOfMoney
from rsi.models.call import Receipt
from rsi.settings.file import Settings
from rsi.store.calls import Payer
from rsi.store.ledger import Ledger

_ROUNDING_USD = 1e-9


@dataclass(frozen=True)
class Cap:
    setting: str
    limit: float
    spent: float

    @property
    def left(self) -> float:
        return max(0.0, self.limit - self.spent)


@dataclass(frozen=True)
class Purse:
    """The worst case is on record before a call is sent, so no crash or race can pass a cap."""

    ledger: Ledger
    settings: Settings
    round: int | None = None
    on_progress: Callable[[], None] = lambda: None
    now: Callable[[], float] = time.time
    payer: Payer = "proposer"

    def caps(self) -> list[Cap]:
        budget, calls = self.settings.budget, self.ledger.calls
        today = datetime.fromtimestamp(self.now(), self.settings.schedule.zone)
        midnight = today.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
        in_round = 0.0 if self.round is None else calls.usd_in_round(self.round)
        return [
            Cap("usd_total", budget.usd_total, calls.usd_since()),
            Cap("usd_per_day", budget.usd_per_day, calls.usd_since(midnight.timestamp())),
            Cap("usd_per_round", budget.usd_per_round, in_round),
        ]

    def settled_caps(self) -> list[Cap]:
        """To plan by: most of what a call in flight holds will come back."""
        with self.ledger.database.transaction():
            held = self.ledger.calls.usd_held()
            return [replace(cap, spent=cap.spent - held) for cap in self.caps()]

    def reserve(self, model: str, request: str, usd: float) -> int:
        self.on_progress()
        with self.ledger.database.transaction():
            for cap in self.caps() if usd else ():
                if cap.spent + usd > cap.limit + _ROUNDING_USD:
                    raise OutOfMoney(
                        f"{cap.setting} = {cap.limit:g} is reached: ${cap.spent:.2f} is spent, and "
                        f"the next call may cost ${usd:.3g}; raise it under [budget] to go on"
                    )
            return self.ledger.calls.open(self.round, self.payer, self.now(), model, request, usd)

    def settle(self, call: int, receipt: Receipt) -> None:
        self.ledger.calls.settle(
            call, receipt.reply, receipt.usd, receipt.usage, receipt.seconds, receipt.error
        )
        self.on_progress()
