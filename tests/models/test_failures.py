import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.errors import Stopped
from rsi.models.chat import BadReply, ProviderError
from rsi.models.connect import connect
from rsi.models.failure import diagnose, retry_after
from rsi.settings.model import ModelSettings
from tests.models.asking import PRICED, question, scripted
from tests.scripted_model import HANG, HANG_UP, Drip, Fault, MemoryAccount, Raw, Say, ScriptedModel

both_dialects = pytest.mark.parametrize("kind", ["openai", "anthropic"])


@both_dialects
@pytest.mark.parametrize(
    ("step", "flaw", "attempts"),
    [
        (Say("half a rep", finish="length"), "cut-off", 3),
        (Say(None, finish="length"), "cut-off", 3),
        (Say(None), "empty", 3),
        (Say(" \n"), "empty", 3),
        (Say(None, finish="content_filter"), "refused", 1),
    ],
)
def test_a_flawed_reply_is_named_billed_and_retried_within_bounds(kind, step, flaw, attempts):
    with scripted([step], kind=kind, **PRICED) as rig, pytest.raises(BadReply) as raised:
        rig.ask()
    assert raised.value.kind == flaw
    assert len(rig.booked) == attempts
    assert all(0 < usd < min(rig.reserved) for usd in rig.booked)
    assert all(receipt.error.startswith(flaw) for receipt in rig.account.receipts.values())


def test_a_refusal_beside_a_normal_finish_is_a_refusal():
    body = {"choices": [{"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}]}
    with scripted([Raw(body)]) as rig, pytest.raises(BadReply, match=r"refused, 'No\.'"):
        rig.ask()


def test_a_reply_that_reached_its_stop_before_the_cap_is_whole():
    with scripted([Say("x + 1\nand so on and", finish="length")]) as rig:
        assert rig.ask(stop=("\n",)).text == "x + 1"


def test_a_small_cap_that_reasoning_used_up_is_raised_to_the_settings_cap():
    with scripted([Say(None, finish="length"), "hi"], max_tokens=900) as rig:
        assert rig.ask(max_tokens=40).text == "hi"
        rig.ask(max_tokens=5000)
    assert [body["max_tokens"] for body in rig.bodies] == [40, 900, 900]


@pytest.mark.parametrize(
    "step",
    [
        Fault(400, code="context_length_exceeded"),
        Fault(400, "prompt is too long: 250000 tokens > 200000 maximum"),
        Fault(400, code="exceed_context_size_error"),
        Fault(400, "This model's maximum context length is 4096 tokens"),
        Raw({"error": {"code": 400, "metadata": {"error_type": "context_length_exceeded"}}}),
    ],
)
def test_a_prompt_past_the_context_is_too_long_and_not_retried(step):
    with scripted([step]) as rig, pytest.raises(BadReply) as raised:
        rig.ask()
    assert (raised.value.kind, len(rig.bodies)) == ("too-long", 1)


@pytest.mark.parametrize(
    "step",
    [
        *(Fault(status) for status in (408, 409, 429, 500, 503, 529)),
        Fault(402, headers={"retry-after": "1"}),
        Fault(400, headers={"x-should-retry": "true"}),
        Raw("upstream fell over", 500),
        Raw({"error": {"code": 502, "message": "provider down"}}),
        Raw({"choices": [{"message": {"content": "par"}, "error": {"code": 429}}]}),
        Raw({"choices": [{"message": {"content": "par"}, "finish_reason": "error"}]}),
        HANG_UP,
    ],
)
def test_a_passing_fault_is_outlived(step):
    with scripted([step, "hi"]) as rig:
        assert rig.ask().text == "hi"
    assert len(rig.waits) == 1


@both_dialects
@pytest.mark.parametrize(
    ("step", "fix"),
    [
        (Fault(429, code="insufficient_quota"), "add credit"),
        (Fault(429, code="credit_balance_exhausted"), "add credit"),
        (Fault(429, code="project_spend_limit_exceeded"), "add credit"),
        (Fault(429, code="organization_usage_limit_exceeded"), "add credit"),
        (Fault(429, code="enforced_spend_limit_reached"), "add credit"),
        (Fault(400, "You have reached your specified API usage limits."), "add credit"),
        (Fault(402), "add credit"),
        (Fault(401), "api_key_env"),
        (Fault(404, "model 'scripted' not found"), "check model"),
        (Raw("<html>\n\x1b[2JNot here</html>", 404), "/v1"),
        (Raw("", 307, {"location": "/elsewhere"}), "base_url"),
        (Fault(429, headers={"retry-after": "3600"}), "in 3600 s"),
        (Fault(503, headers={"x-should-retry": "false"}), "later"),
    ],
)
def test_a_lasting_fault_is_one_line_with_its_fix_at_no_cost(kind, step, fix):
    with scripted([step], kind=kind, **PRICED) as rig, pytest.raises(ProviderError) as raised:
        rig.ask()
    assert fix in str(raised.value)
    assert str(raised.value).isprintable()
    assert rig.booked == [0]


def test_waits_double_and_then_the_outage_is_reported():
    with scripted([Fault(503)]) as rig, pytest.raises(ProviderError, match="HTTP 503"):
        rig.ask()
    assert rig.waits == [0.5, 1, 2, 4, 8]


def test_the_wait_that_a_server_asks_for_is_kept():
    with scripted([Fault(429, headers={"Retry-After": "7"}), "hi"]) as rig:
        rig.ask()
    assert rig.waits == [7]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "Thu, 01 Jan 1970 00:02:10 GMT"}, 30),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:10 GMT"}, 0),
        ({"retry-after": "-4"}, 0),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after_is_read_in_all_its_forms(headers, seconds):
    assert retry_after(headers, now=100) == seconds


@given(st.integers(201, 599), st.text(), st.text())
def test_any_error_reply_makes_one_short_printable_line(status, body, wait):
    line = str(diagnose(status, {"retry-after": wait}, body * 50, None, now=0))
    assert line.isprintable()
    assert len(line) < 3000


@both_dialects
@pytest.mark.parametrize("body", ["<html>Welcome</html>", "", [], {}, {"choices": 3, "content": 3}])
def test_an_answer_that_is_no_chat_reply_points_at_base_url(kind, body):
    with scripted([Raw(body)], kind=kind) as rig, pytest.raises(ProviderError, match="base_url"):
        rig.ask()


@pytest.mark.parametrize("step", [HANG, Drip()])
def test_a_reply_that_never_ends_meets_the_deadline_and_costs_its_reservation(step):
    with scripted([step], timeout_s=0.2, **PRICED) as rig:
        with pytest.raises(ProviderError, match="timeout_s"):
            rig.ask()
        assert rig.booked == rig.reserved


def test_a_flood_is_cut_short():
    with scripted([Drip(b" " * 2**20, 0)]) as rig, pytest.raises(ProviderError, match="8 MB"):
        rig.ask()


def test_a_dead_server_is_reported_after_one_short_wait_at_no_cost():
    account, waits = MemoryAccount(), []
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        settings = ModelSettings(kind="openai", model="m", base_url=url, **PRICED)
        with (
            connect(settings, account, Event(), waits.append) as model,
            pytest.raises(ProviderError, match=f"{url}.*cannot connect.*start the server"),
        ):
            model.complete(question())
    assert waits == [0.5]
    assert [receipt.usd for receipt in account.receipts.values()] == [0, 0]


@pytest.mark.parametrize("step", [HANG, Drip(), Fault(429, headers={"retry-after": "100"})])
def test_stop_ends_a_call_or_a_wait_and_the_attempt_is_settled(step):
    account, stop = MemoryAccount(), Event()
    with (
        ThreadPoolExecutor() as pool,
        ScriptedModel([step]) as server,
        connect(ModelSettings(**server.settings()), account, stop) as model,
    ):
        call = pool.submit(model.complete, question())
        server.asked.wait()
        stop.set()
        assert isinstance(call.exception(timeout=30), Stopped)
        with pytest.raises(Stopped):
            model.complete(question())
    assert len(account.reserved) == len(account.receipts) == 1
