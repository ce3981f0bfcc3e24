from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.models.call import Usage
from rsi.models.chat import BadReply, Message, Request
from rsi.models.connect import connect
from rsi.models.endpoint import Endpoint
from rsi.models.openai import OpenAIWire
from rsi.models.wire import after_prefill
from rsi.settings.model import ModelSettings
from tests.models.asking import question, scripted
from tests.scripted_model import Fault, MemoryAccount, Raw, Say, ScriptedModel

both_dialects = pytest.mark.parametrize("kind", ["openai", "anthropic"])
CACHED = {"cache_control": {"type": "ephemeral"}, "type": "text"}
FORMULA = {"prefill": "def f(x):\n    return ", "stop": ("\n",)}


@both_dialects
def test_a_plain_request_carries_only_what_every_model_accepts(kind):
    with scripted(["Grüß dich"], kind=kind) as rig:
        assert rig.ask(stop=("\n",), choices=8).texts == ("Grüß dich",)
    messages = [{"role": "user", "content": "Hello?"}]
    assert rig.bodies == [{"model": "scripted", "messages": messages, "max_tokens": 8192}]


@pytest.mark.parametrize(
    ("kind", "ending", "path"),
    [
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("anthropic", "", "/v1/messages"),
        ("anthropic", "/v1", "/v1/messages"),
        ("anthropic", "/v1/messages", "/v1/messages"),
    ],
)
def test_base_url_may_be_written_in_any_usual_way(kind, ending, path):
    with ScriptedModel(["hi"]) as server:
        settings = server.settings(kind, base_url=server.url.removesuffix("/v1") + ending)
        with connect(ModelSettings(**settings), MemoryAccount(), Event()) as model:
            model.complete(question())
    assert server.requests[0].path == path


def test_openai_itself_is_sent_the_newer_name_of_the_cap():
    wire = OpenAIWire(Endpoint("https://api.openai.com/v1"), "o3", prefill=False)
    body = wire.write(question(max_tokens=9, **FORMULA))
    assert body.keys() == {"model", "messages", "max_completion_tokens"}


def test_openrouter_is_told_to_keep_the_whole_prompt_and_to_cache_for_anthropic():
    wire = OpenAIWire(Endpoint("https://openrouter.ai/api/v1"), "anthropic/claude", prefill=False)
    body = wire.write(Request((Message("system", "rules"), Message("user", "go"))))
    assert body["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert [m["content"] for m in body["messages"]] == [[CACHED | {"text": "rules"}], "go"]


def test_rejected_parameters_are_dropped_for_good():
    def reasoning_model(seen):
        if "max_tokens" in seen.body:
            return Fault(400, "'max_tokens' is unsupported. Use 'max_completion_tokens' instead.")
        return Fault(400, "'temperature' must be 1") if "temperature" in seen.body else "hi"

    with scripted(reasoning_model) as rig:
        assert [rig.ask(temperature=0.5).text for _ in range(2)] == ["hi", "hi"]
    assert len(rig.bodies) == 4
    assert rig.bodies[-1]["max_completion_tokens"] == 8192


def test_anthropic_caches_the_system_prompt_and_a_conversation_that_goes_on():
    turns = [("system", "rules"), ("user", "a"), ("assistant", "b"), ("user", "c")]
    with scripted(["hi"], kind="anthropic") as rig:
        rig.model.complete(Request(tuple(Message(*turn) for turn in turns), temperature=1))
    [seen] = rig.server.requests
    assert seen.headers["anthropic-version"] == "2023-06-01"
    assert "temperature" not in seen.body
    assert seen.body["system"] == [CACHED | {"text": "rules"}]
    assert [m["content"] for m in seen.body["messages"]] == ["a", "b", [CACHED | {"text": "c"}]]


def test_usage_means_the_same_in_both_dialects():
    openai = {
        "prompt_tokens": 100,
        "completion_tokens": 20,
        "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
        "completion_tokens_details": {"reasoning_tokens": 5},
    }
    anthropic = {
        "input_tokens": 10,
        "cache_read_input_tokens": 60,
        "cache_creation_input_tokens": 30,
        "output_tokens": 20,
        "output_tokens_details": {"thinking_tokens": 5},
    }
    for kind, usage in ("openai", openai), ("anthropic", anthropic):
        with scripted([Say("hi", usage=usage)], kind=kind) as rig:
            assert rig.ask().usage == Usage(100, 20, cache_read=60, cache_write=30, reasoning=5)


def test_null_fields_thinking_and_llama_cpp_timings_are_understood():
    body = {
        "choices": [{"message": {"content": "hi", "reasoning": "hm"}, "finish_reason": None}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": None},
        "timings": {"cache_n": 4},
    }
    with scripted([Raw(body)]) as rig:
        reply = rig.ask()
    assert (reply.text, reply.usage) == ("hi", Usage(9, 2, cache_read=4))


def test_anthropic_thinking_is_left_out_of_the_text():
    blocks = [{"type": "thinking", "thinking": "hm"}, *({"type": "text", "text": t} for t in "ab")]
    with scripted([Raw({"content": blocks})], kind="anthropic") as rig:
        assert rig.ask().text == "ab"


@both_dialects
@pytest.mark.parametrize(
    "said",
    ["x + 1", "def f(x):\n    return x + 1\n", "It should return more:\n```\nreturn x + 1\n```"],
)
def test_a_model_that_takes_no_prefill_is_asked_for_it_in_words(kind, said):
    with scripted([said], kind=kind) as rig:
        assert rig.ask(**FORMULA).text == "x + 1"
    assert rig.bodies[0]["messages"][-1]["role"] == "user"
    assert rig.server.requests[0].prompt.endswith(FORMULA["prefill"])


@both_dialects
@pytest.mark.parametrize("said", [" x + 1\n    return 2", "def f(x):\n    return x + 1"])
def test_a_server_that_takes_a_prefill_is_sent_it(kind, said):
    with scripted([said], kind=kind, prefill=True) as rig:
        assert rig.ask(**FORMULA).text == "x + 1"
    assert rig.bodies[0]["messages"][-1] == {
        "role": "assistant",
        "content": "def f(x):\n    return",
    }


def test_a_prefill_that_anthropic_rejects_is_put_in_words():
    rejection = Fault(400, "This model does not support assistant message prefill.")
    with scripted([rejection, "return x"], kind="anthropic", prefill=True) as rig:
        assert rig.ask(**FORMULA).text == "x"
    assert rig.bodies[1]["messages"][-1]["role"] == "user"


@given(st.text().filter(str.strip), st.text(), st.booleans())
def test_a_repeated_prefill_is_removed_exactly(prefill, rest, continued):
    prefill = prefill.lstrip()
    assert after_prefill(prefill + rest, prefill, continued) == rest


@pytest.mark.parametrize(
    ("prompt", "read"),
    [("word " * 4000, 4020), (" " * 100_000 + "word", 3000), ("word", 4096)],
    ids=["words", "spaces", "short"],
)
def test_a_prompt_that_was_read_whole_passes(prompt, read):
    with scripted([Say("hi", usage={"prompt_tokens": read, "completion_tokens": 1})]) as rig:
        assert rig.ask(prompt).text == "hi"


@pytest.mark.parametrize("read", [2050, 4095, 4096])
def test_a_prompt_that_the_server_silently_cut_is_noticed(read):
    with (
        scripted([Say("hi", usage={"prompt_tokens": read, "completion_tokens": 1})]) as rig,
        pytest.raises(BadReply, match="OLLAMA_CONTEXT_LENGTH") as raised,
    ):
        rig.ask("word " * 4200)
    assert raised.value.kind == "too-long"
