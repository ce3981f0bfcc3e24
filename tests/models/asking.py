"""What the tests of the chat client share."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event

from rsi.models.chat import Message, Model, Request
from rsi.models.connect import connect
from rsi.settings.model import ModelSettings
from tests.scripted_model import MemoryAccount, ScriptedModel

PRICED = {"usd_per_mtok_in": 2, "usd_per_mtok_out": 10}


def question(text="Hello?", **options):
    return Request((Message("user", text),), **options)


@dataclass
class Rig:
    server: ScriptedModel
    model: Model | None = None
    account: MemoryAccount = field(default_factory=MemoryAccount)
    stop: Event = field(default_factory=Event)
    waits: list = field(default_factory=list)

    def ask(self, text="Hello?", **options):
        return self.model.complete(question(text, **options))

    @property
    def bodies(self):
        return [seen.body for seen in self.server.requests]

    @property
    def reserved(self):
        return [usd for _, _, usd in self.account.reserved]

    @property
    def booked(self):
        return [receipt.usd for receipt in self.account.receipts.values()]


@contextmanager
def scripted(script, **settings):
    """A client of a scripted server, which notes its waits and does not sleep."""
    with ScriptedModel(script) as server:
        rig = Rig(server)
        chosen = ModelSettings(**server.settings(**settings))
        with connect(chosen, rig.account, rig.stop, rig.waits.append) as rig.model:
            yield rig
