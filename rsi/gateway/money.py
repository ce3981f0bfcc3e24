"""Caps that parallel calls share. A call that does not fit waits for those in flight to settle,
since most of what they hold will come back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Condition

from rsi.errors import OutOfMoney
from rsi.gateway.order import Refusal
from rsi.gateway.upstream import Answer
from rsi.models.call import Account, Receipt


@dataclass
class Holds:
    """The calls in flight against one set of caps."""

    settled: Condition = field(default_factory=Condition)
    count: int = 0


@dataclass(frozen=True)
class Till:
    """An account, as parallel calls reach it."""

    account: Account
    holds: Holds = field(default_factory=Holds)

    def reserve(self, model: str, request: str, usd: float) -> int:
        with self.holds.settled:
            while True:
                try:
                    call = self.account.reserve(model, request, usd)
                except OutOfMoney:
                    if not self.holds.count:
                        raise
                    self.holds.settled.wait()
                else:
                    self.holds.count += 1
                    return call

    def settle(self, call: int, receipt: Receipt) -> None:
        try:
            self.account.settle(call, receipt)
        finally:
            with self.holds.settled:
                self.holds.count -= 1
                self.holds.settled.notify_all()


class Pocket:
    """One run's money. Attempts lost to the provider are the account's loss, not the run's."""

    def __init__(self, usd: float) -> None:
        self._cap = usd
        self._settled = Condition()
        self._holds: list[float] = []
        self._spent = 0.0
        self.metered = 0.0

    def spend(self, most_usd: float, call: Callable[[], Answer]) -> Answer:
        with self._settled:
            while self._spent + sum(self._holds) + most_usd > self._cap:
                if not self._holds:
                    raise Refusal(
                        f"this call may cost ${most_usd:.3g}, and ${self._spent:.3g} of [solver] "
                        f"usd_per_run = {self._cap:g} is spent; lower max_tokens, or raise that",
                        402,
                        "run_cap_reached",
                    )
                self._settled.wait()
            self._holds.append(most_usd)
        answer = None
        try:
            return (answer := call())
        finally:
            with self._settled:
                self._holds.remove(most_usd)
                if answer:
                    self._spent += max(answer.usd, answer.paid)
                    self.metered += answer.usd
                self._settled.notify_all()
