from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from rsi.errors import OutOfMoney
from rsi.loop.money import Purse
from rsi.models.call import Receipt
from rsi.settings.file import Settings
from rsi.store.ledger import Ledger
from tests.scripted_model import HANG
from tests.toy import BETTER, change

PRICED = {"usd_per_mtok_in": 0, "usd_per_mtok_out": 1000, "max_tokens": 100}  # $0.10 at worst


@pytest.fixture
def ledger(toy):
    with Ledger(toy.workspace, writable=True) as ledger:
        yield ledger


def purse(ledger, round=1, at="2027-03-01T12:00Z", **caps):
    settings = Settings(budget=caps, schedule={"timezone": "Asia/Tokyo"})
    return Purse(ledger, settings, round, now=datetime.fromisoformat(at).timestamp)


def affords(purse, usd):
    try:
        purse.reserve("model", "request", usd)
    except OutOfMoney:
        return False
    return True


def test_parallel_calls_cannot_pass_a_cap(ledger):
    account = purse(ledger, usd_per_round=1)
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(affords, [account] * 40, [0.1] * 40)) == 10


def test_settling_frees_what_a_call_did_not_cost(ledger):
    account = purse(ledger, usd_per_round=1)
    call = account.reserve("model", "request", 0.9)
    assert not affords(account, 0.5)
    account.settle(call, Receipt("reply", usd=0.4, seconds=1))
    assert affords(account, 0.6)


def test_a_round_plans_as_if_a_call_in_flight_held_nothing(ledger):
    account = purse(ledger, usd_per_round=2)
    call = account.reserve("model", "request", 1.3)
    assert min(cap.left for cap in account.settled_caps()) == pytest.approx(2)
    account.settle(call, Receipt("reply", usd=0.02, seconds=1))
    assert min(cap.left for cap in account.settled_caps()) == pytest.approx(1.98)


def test_the_day_turns_at_midnight_in_the_schedules_zone_and_the_total_never(ledger):
    caps = {"usd_per_day": 1, "usd_total": 2}
    assert affords(purse(ledger, 1, "2027-03-01T00:00+09:00", **caps), 1)
    assert not affords(purse(ledger, 2, "2027-03-01T23:59+09:00", **caps), 0.01)
    assert affords(purse(ledger, 3, "2027-03-02T00:00+09:00", **caps), 1)
    with pytest.raises(OutOfMoney, match="usd_total"):
        purse(ledger, 4, "2027-04-01T00:00Z", **caps).reserve("model", "request", 0.01)


def test_a_free_call_is_allowed_past_every_cap(ledger):
    assert affords(purse(ledger), 1)
    assert affords(purse(ledger, usd_total=0), 0)


def test_a_round_at_its_cap_still_judges_what_it_has(toy, serve):
    others = [change("SPIN = 0", f"SPIN = {count}") for count in range(1, 50)]
    toy.use(serve([BETTER, *others]), **PRICED)
    toy.configure(budget={"usd_per_round": 0.15})
    round = toy.play()
    assert (round.outcome, "usd_per_round" in round.cap) == ("kept", True)
    assert 0.05 < round.usd == toy.record["usd"] <= 0.15


def test_run_gives_up_when_no_call_is_affordable(toy, serve):
    toy.use(server := serve([BETTER]), **PRICED)
    toy.configure(budget={"usd_total": 0.01})
    assert "usd_total" in toy.rsi("run", "--for", "1h").stdout
    assert not server.requests


def test_a_call_cut_off_by_a_kill_stays_booked_in_full(toy, serve):
    toy.use(server := serve([HANG]), **PRICED)
    process = toy.start("run")
    assert server.asked.wait(60)
    process.kill()
    process.communicate()
    assert toy.json("status")["usd"] == pytest.approx(0.1)


def test_a_commands_allowance_is_booked_and_capped(toy):
    toy.configure(
        proposer={"kind": "command", "command": ["true"], "usd_per_call": 0.4},
        budget={"usd_per_round": 1},
    )
    assert toy.play().usd == pytest.approx(0.8)
