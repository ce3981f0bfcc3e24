"""A run's money and time, and the failures that are not its own."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event, Semaphore

import pytest

from rsi.errors import OutOfMoney, Stopped
from rsi.loop.money import Purse
from rsi.loop.setup import Setup
from rsi.models.chat import ProviderError
from rsi.store.ledger import Ledger
from tests.gateway.parts import asking, gateway_for, post, running, settings_for, visiting
from tests.runs.helpers import answer_of, open_runner, solver
from tests.scripted_model import HANG, Fault, MemoryAccount, Raw, Say

USED = {"prompt_tokens": 100, "completion_tokens": 20}
CALL_USD = (100 + 20 * 10) / 1e6
PAID = Say("hi", usage=USED)
SHRUG = "try: return ask('a')\nexcept OSError: return 'a guess'"


def test_a_warm_cache_lowers_the_bill_but_not_the_cost(serve):
    warm = USED | {"prompt_tokens_details": {"cached_tokens": 90}, "cost": 0.00001}
    account = MemoryAccount()
    with running(settings_for(serve([PAID, Say("hi", usage=warm)])), account) as runner:
        costs = [runner.run(asking("return ask('a')"), 0).usd for _ in range(2)]
    assert costs == pytest.approx([CALL_USD, CALL_USD])
    assert [each.usd for each in account.receipts.values()] == pytest.approx([CALL_USD, 0.00001])


def test_a_reply_with_no_usage_costs_its_worst_case(serve):
    account = MemoryAccount()
    with visiting(settings_for(serve([Raw({"choices": [{}]})])), account) as guest:
        post(guest)
    assert guest.usd == account.reserved[0][2] > 100 * 10 / 1e6


def test_parallel_calls_use_a_runs_cap_up_and_never_pass_it(serve):
    with (
        visiting(settings_for(serve([PAID]), usd_per_run=0.003)) as guest,
        ThreadPoolExecutor(12) as threads,
    ):
        replies = list(threads.map(lambda _: post(guest), range(12)))
    assert sorted(status for status, _ in replies) == [200] * 6 + [402] * 6
    assert guest.usd == pytest.approx(6 * CALL_USD)
    assert "usd_per_run = 0.003" in guest.trace


def test_parallel_calls_settle_within_a_providers_limit_and_all_are_answered(serve):
    room = Semaphore(3)

    def limited(seen):
        if not room.acquire(blocking=False):
            return Fault(429, headers={"retry-after-ms": 1})
        time.sleep(0.03)
        room.release()
        return PAID

    server = serve(limited)
    with visiting(settings_for(server)) as guest, ThreadPoolExecutor(16) as threads:
        assert [status for status, _ in threads.map(lambda _: post(guest), range(40))] == [200] * 40
    assert len(server.requests) < 120


def test_a_free_model_is_called_only_so_often(serve):
    with visiting(settings_for(serve(["hi"]), calls_per_run=2)) as guest:
        assert [post(guest)[0] for _ in range(3)] == [200, 200, 402]


def test_parallel_runs_use_the_accounts_cap_up_and_are_then_void(toy, serve):
    toy.configure(budget={"usd_total": 0.003})

    def run(_):
        try:
            with gateway.admit() as guest:
                return post(guest)[0]
        except OutOfMoney:
            return "void"

    with Ledger(toy.workspace, writable=True) as ledger:
        purse = Purse(ledger, Setup.load(toy.workspace).settings, payer="solver")
        settings = settings_for(serve([PAID]))
        with gateway_for(settings, purse) as gateway, ThreadPoolExecutor(12) as threads:
            endings = list(threads.map(run, range(12)))
        assert sorted(map(str, endings)) == ["200"] * 6 + ["void"] * 6
        assert ledger.calls.usd_since(payer="solver") == pytest.approx(6 * CALL_USD)


@pytest.mark.parametrize(
    "fault",
    [
        Fault(503),
        Fault(401),
        Fault(429, code="insufficient_quota"),
        Fault(400, "that is not a valid model ID"),
        Raw("<html>"),
    ],
)
def test_a_providers_failure_voids_the_run_though_the_solver_shrugs_it_off(serve, fault):
    with running(settings_for(serve([fault]))) as runner, pytest.raises(ProviderError):
        runner.run(asking(SHRUG), 0)


def test_a_passing_fault_costs_the_run_nothing(serve):
    with running(settings_for(serve([Fault(500), Fault(429), PAID]))) as runner:
        execution = runner.run(asking(SHRUG), 0)
    assert (execution.answer, execution.usd) == ("hi", pytest.approx(CALL_USD))


def test_a_run_that_gave_up_on_a_failing_server_is_made_again(serve):
    server = serve([Fault(503), PAID])
    impatient = "try: return ask('a', timeout=0.5 if x else None)\nexcept OSError: return 'a guess'"
    with running(settings_for(server), sleep=lambda _: time.sleep(1.5)) as runner:
        execution = runner.run(asking(impatient), 1)
    assert execution.usd == pytest.approx(CALL_USD)
    assert len(server.requests) == 3


def test_a_run_that_gave_up_while_another_call_held_the_money_is_made_again(serve):
    class Crowded(MemoryAccount):
        def reserve(self, *call):
            time.sleep(0 if self.reserved else 1.5)
            return super().reserve(*call)

    with running(settings_for(serve([PAID])), Crowded()) as runner:
        assert answer_of(runner.run(asking("return ask('a', timeout=1)"), 0)) == "hi"


def test_a_prompt_past_the_context_is_the_solvers_failure(serve):
    server = serve([Fault(400, code="context_length_exceeded")])
    with running(settings_for(server)) as runner:
        execution = runner.run(asking("return ask('a')"), 0)
    assert (execution.status, len(server.requests)) == ("crash", 1)


def test_waiting_for_the_model_is_not_the_solvers_time_but_computing_meanwhile_is(serve):
    def slow(seen):
        time.sleep(1.5)
        return PAID

    busy = "import threading; threading.Thread(target=ask, args='a').start()\nwhile True: pass"
    with running(settings_for(serve(slow), timeout_s=0.6)) as runner:
        assert answer_of(runner.run(asking("return ask('a')"), 0)) == "hi"
        execution = runner.run(asking(busy), 0)
    assert (execution.status, execution.usd) == ("timeout", pytest.approx(CALL_USD))


def test_more_runs_than_cores_wait_at_once_and_each_pays_for_its_own(serve, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})
    together = Barrier(4, timeout=60)

    def script(seen):
        together.wait()
        return Say("hi", usage={"prompt_tokens": int(seen.prompt), "completion_tokens": 0})

    tree = asking("return ask(str(x))")
    settings = settings_for(serve(script), workers=None)
    with running(settings) as runner, ThreadPoolExecutor(runner.workers) as threads:
        costs = list(threads.map(lambda tokens: runner.run(tree, tokens).usd, [1, 2, 3, 4]))
    assert costs == pytest.approx([1e-6, 2e-6, 3e-6, 4e-6])


def test_a_stop_ends_a_run_that_is_waiting_and_its_call_stays_booked(serve):
    stop, account = Event(), MemoryAccount()
    server = serve(lambda seen: stop.set() or HANG)
    with running(settings_for(server), account, stop) as runner, pytest.raises(Stopped):
        runner.run(asking(SHRUG), 0)
    assert account.receipts[0].usd == account.reserved[0][2]


def test_the_trace_shows_each_message_once_and_stays_short(serve):
    first = [{"role": "user", "content": "question"}]
    second = [
        *first,
        {"role": "assistant", "content": "reply"},
        {"role": "user", "content": "more"},
    ]
    with visiting(settings_for(serve(["reply", "x" * 10**4]))) as guest:
        post(guest, messages=first)
        post(guest, messages=second)
    assert [guest.trace.count(word) for word in ("question", "reply", "more")] == [1, 1, 1]
    with visiting(settings_for(serve(["x" * 10**4]))) as guest:
        for _ in range(6):
            post(guest)
    assert len(guest.trace) <= 6000


def test_a_solver_with_no_model_is_told_how_to_get_one():
    with open_runner() as runner:
        assert "[solver.model]" in runner.run(solver("os.environ['RSI_MODEL']"), 0).error
