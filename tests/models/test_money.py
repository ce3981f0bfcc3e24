import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.errors import OutOfMoney, UsageError
from rsi.models.call import Usage
from rsi.models.endpoint import Endpoint
from rsi.models.prices import find_price, worst_case
from rsi.settings.model import ModelSettings
from tests.models.asking import PRICED, question, scripted
from tests.scripted_model import HANG_UP, Fault, Raw, Say

TOKENS = {"prompt_tokens": 100, "completion_tokens": 50}
OPENAI, OPENROUTER = "https://api.openai.com/v1", "https://openrouter.ai/api/v1"
ANTHROPIC = "https://api.anthropic.com"


def price_of(model, url, **settings):
    return find_price(ModelSettings(kind="openai", model=model, **settings), Endpoint(url))


def test_the_worst_case_is_held_before_the_request_leaves_and_the_true_cost_is_booked():
    held = []

    def script(seen):
        held.extend(rig.reserved)
        return Say("hi", usage=TOKENS)

    with scripted(script, **PRICED) as rig:
        rig.ask()
    assert held[0] > 8192 * 10e-6
    assert rig.booked == [pytest.approx(100 * 2e-6 + 50 * 10e-6)]
    assert "Hello?" in rig.account.reserved[0][1]
    assert '"hi"' in rig.account.receipts[0].reply


def test_nothing_is_sent_that_the_account_refuses():
    class Empty:
        def reserve(self, model, request, usd):
            raise OutOfMoney("no")

    with scripted(["hi"], **PRICED) as rig, pytest.raises(OutOfMoney):
        replace(rig.model, account=Empty()).complete(question())
    assert rig.bodies == []


@pytest.mark.parametrize(
    ("step", "share"),
    [
        (Fault(429), 0),
        (Fault(529), 0),
        (Fault(500), 1),
        (Fault(504), 1),
        (HANG_UP, 1),
        (Raw("{"), 1),
        (Raw({"error": {"code": 429}}), 1),
        (Raw({"choices": [{"message": {"content": "no usage"}}]}), 1),
        (Say("no usage", usage={"prompt_tokens": 0, "completion_tokens": 0}), 1),
        (Say("negative", usage=TOKENS | {"cost": -1}), 1),
    ],
)
def test_an_unknown_cost_is_booked_in_full_unless_nothing_can_have_been_billed(step, share):
    with scripted([step, "hi"], **PRICED) as rig:
        rig.ask()
    assert rig.booked[0] == share * rig.reserved[0]


@pytest.mark.parametrize(("own_key", "usd"), [(True, 0.75), (False, 0.25)])
def test_the_cost_in_the_reply_outranks_any_price(own_key, usd):
    cost = {"cost": 0.25, "is_byok": own_key, "cost_details": {"upstream_inference_cost": 0.5}}
    with scripted([Say("hi", usage=TOKENS | cost)], **PRICED) as rig:
        rig.ask()
    assert rig.booked == [usd]


def test_parallel_calls_are_each_reserved_and_settled():
    with scripted(lambda seen: seen.prompt, **PRICED) as rig, ThreadPoolExecutor(4) as pool:
        assert [reply.text for reply in pool.map(rig.ask, "abcdefgh")] == list("abcdefgh")
    assert sorted(rig.account.receipts) == list(range(8))


def test_a_server_on_loopback_is_free():
    with scripted(["hi"], model="gpt-4o") as rig:
        rig.ask()
    assert rig.reserved == rig.booked == [0]


def test_listed_prices_count_the_cache():
    price = price_of("claude-sonnet-4-5", ANTHROPIC)
    plain = price(Usage(1000))
    assert plain == pytest.approx(0.003)
    assert price(Usage(1000, cache_read=1000)) == pytest.approx(0.1 * plain)
    assert price(Usage(1000, cache_write=1000)) == pytest.approx(1.25 * plain)


def test_the_settings_outrank_the_list():
    assert price_of("gpt-4o", OPENAI, **PRICED)(Usage(10**6, 10**6)) == 12


@pytest.mark.parametrize(
    ("model", "url"),
    [
        ("no-such-model", OPENAI),
        ("tts-1", OPENAI),
        ("openrouter/auto", OPENROUTER),
        ("gpt-4o", "https://gateway.example/v1"),
    ],
)
def test_a_paid_model_with_no_price_is_refused(model, url):
    with pytest.raises(UsageError, match="usd_per_mtok_in and usd_per_mtok_out"):
        price_of(model, url)


@given(
    st.sampled_from([("gpt-5.6", OPENAI), ("gpt-4o", OPENAI), ("claude-sonnet-4-5", ANTHROPIC)]),
    st.lists(st.integers(0, 400_000), min_size=4, max_size=4).map(sorted),
    st.integers(0, 8192),
)
def test_no_usage_costs_more_than_the_worst_case(listed, sizes, output):
    read, cached, tokens, length = sizes
    price = price_of(*listed)
    usage = Usage(tokens, output, cache_read=read, cache_write=cached - read)
    assert price(usage) <= worst_case(price, "x" * length, 8192)


def test_the_client_loads_no_heavy_library():
    code = "import sys, rsi.models.connect; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"genai_prices", "gguf", "huggingface_hub", "xllamacpp"} & set(loaded)
