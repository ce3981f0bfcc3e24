"""The open round, and its dealings with the ledger, the clock and the operator."""

import hashlib
import time
from functools import cached_property

import structlog

from rsi.gateway.money import Holds
from rsi.loop.allowance import Allowance
from rsi.loop.control import Control
from rsi.loop.rules import write_rules
from rsi.loop.setup import Setup
from rsi.report.power import SUITE_NOTE
from rsi.settings.table import Table
from rsi.store.flags import HALTS, Flag, Flags, waiting_steers
from rsi.store.journal import Journal
from rsi.store.ledger import Ledger
from rsi.store.record import Intervention, Record
from rsi.store.rounds import OpenRound

log = structlog.get_logger()

_BOOK_TIME_EVERY_S = 1.0
_REMEMBERED_ROUNDS = 50


class Desk:
    def __init__(self, setup: Setup, ledger: Ledger, control: Control, round: OpenRound) -> None:
        self.setup, self.ledger, self.round, self.number = setup, ledger, round, round.number
        self.incumbent = ledger.generations.incumbent()
        self.journal = Journal(ledger.database)
        self.allowance = Allowance(setup.settings.budget, round.seconds)
        self._control, self._flags = control, Flags(setup.workspace)
        self.cap = round.cap
        self.holds = Holds()
        self.practice_over = False
        self._booked = time.monotonic()

    def seed(self, purpose: str) -> int:
        """Each round and purpose meets instances of its own."""
        return int.from_bytes(hashlib.sha256(f"{self.number} {purpose}".encode()).digest()[:4]) >> 1

    def told_to_stop(self) -> bool:
        return self._control.told_to_stop(self._flags)

    def must_end(self) -> bool:
        return self.told_to_stop() or self.allowance.expired()

    def practice_must_end(self) -> bool:
        return self.practice_over or self.told_to_stop() or self.allowance.practice_expired()

    @cached_property
    def record(self) -> Record:
        """As it stood when the round began, with its latest rounds only."""
        return self.ledger.record(_REMEMBERED_ROUNDS)

    def progress(self) -> None:
        self._control.on_progress()
        if time.monotonic() - self._booked > _BOOK_TIME_EVERY_S:
            self._booked = time.monotonic()
            self.ledger.rounds.set_seconds(self.number, self.allowance.seconds)

    def flags(self) -> list[Flag]:
        """Those that change the rules. Each is on record as having reached this round."""
        flags = [flag for flag in self._flags.checked() if flag not in HALTS]
        for flag in flags:
            self._intervene(Intervention(kind="flag", detail=flag))
        return flags

    def rules(self) -> str:
        return write_rules(self.setup, self.flags())

    def steer(self) -> str:
        """All that the operator has said to this round so far."""
        for path, text in waiting_steers(self.setup.workspace).items():
            self._intervene(Intervention(kind="steer", detail=text))
            path.unlink()
        said = self.ledger.rounds.interventions(self.number)
        return "\n".join(each.detail for each in said if each.kind == "steer")

    def note_settings(self) -> None:
        tables = {"solver", "proposer", "gate", "budget"}
        now = {name: _digest(table) for name, table in self.setup.settings if name in tables}
        now["tasks"] = self.setup.suite.fingerprint
        before = self.ledger.database.note("settings") or now
        if changed := [table for table in now if before.get(table) != now[table]]:
            self._intervene(Intervention(kind="settings", detail=", ".join(changed)))
        self.ledger.database.set_note("settings", now)
        suite = self.setup.suite
        gated = {"sizes": suite.sizes("hidden"), "older": len(suite.gated("older"))}
        self.ledger.database.set_note(SUITE_NOTE, gated)

    def reach_cap(self, message: str) -> None:
        log.warning(message)
        self.cap = message
        self.ledger.rounds.set_cap(self.number, message)

    def _intervene(self, intervention: Intervention) -> None:
        self.ledger.rounds.intervene(self.number, intervention)


def _digest(table: Table) -> str:
    """Not the values themselves: a command's arguments may hold a key."""
    return hashlib.sha256(table.model_dump_json(exclude_defaults=True).encode()).hexdigest()
