"""What a stage may use: the ledger, models, and the money that its manifest authorises."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from rsi.errors import OutOfMoney
from rsi.experiments.manifest import PinnedModel
from rsi.experiments.subject import Subject
from rsi.gateway.money import Till
from rsi.loop.money import Purse
from rsi.models.call import Receipt
from rsi.models.chat import Model
from rsi.models.connect import connect
from rsi.store.experiment_record import StageName, Unit
from rsi.store.experiments import Series, key_of


@dataclass(frozen=True)
class Grant:
    """An account that holds a stage to its own cap, within those of the workspace."""

    purse: Purse
    series: Series
    stage: StageName
    usd: float

    def reserve(self, model: str, request: str, usd: float) -> int:
        with self.purse.ledger.database.transaction():
            spent = self.purse.ledger.calls.usd_in_stage(self.series.name, self.stage)
            if usd and spent + usd > self.usd:
                raise OutOfMoney(
                    f"[{self.stage}] usd = {self.usd:g} is reached: ${spent:.3g} is spent, and the "
                    f"next call may cost ${usd:.3g}; authorise more in an amendment"
                )
            call = self.purse.reserve(model, request, usd)
            self.series.open_call(call, self.stage, request)
        return call

    def settle(self, call: int, receipt: Receipt) -> None:
        with self.purse.ledger.database.transaction():
            self.purse.settle(call, receipt)
            self.series.settle_call(call, receipt.reply)


@dataclass(frozen=True)
class Lab:
    account: Grant
    stop: Event
    folder: Path  # where a relative path to a model starts

    @property
    def series(self) -> Series:
        return self.account.series

    def connect(self, settings: PinnedModel) -> AbstractContextManager[Model]:
        return connect(settings.anchored_at(self.folder), Till(self.account), self.stop)

    def subject(self, model: Model, unit: Unit) -> Subject:
        return Subject(model, self.series, key_of(unit))
