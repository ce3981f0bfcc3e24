"""What the gateway serves, and what it sends on."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.gateway.parts import HELLO, PRICES, post, running, send, settings_for, visiting
from tests.runs.helpers import answer_of, solver
from tests.scripted_model import Fault, MemoryAccount, Raw, Say

KEY = "sk-the-real-key-0123456789"
ADD = {"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}
CALL = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a": 1}'}}
THOUGHT = {"type": "thinking", "thinking": "hm", "signature": "signed"}
USE = {"type": "tool_use", "id": "c1", "name": "add", "input": {"a": 1}}

STOCK_CLIENT = """
import asyncio, openai
client, model = openai.OpenAI(), os.environ["RSI_MODEL"]
hello = [{"role": "user", "content": "hello"}]
plain = client.chat.completions.create(model=model, messages=hello)
chunks = client.chat.completions.create(
    model=model, messages=hello, stream=True, stream_options={"include_usage": True}
)
*parts, last = chunks
with client.chat.completions.stream(model=model, messages=hello) as stream:
    called = stream.get_final_completion().choices[0].message
result = {"role": "tool", "tool_call_id": called.tool_calls[0].id, "content": "1"}
later = openai.AsyncOpenAI().chat.completions.create(model=model, messages=[*hello, called, result])
tools = [{"type": "function", "name": "add", "parameters": {"type": "object"}}]
with client.responses.stream(model=model, input="hi", instructions="Add.", tools=tools) as stream:
    [call] = stream.get_final_response().output
output = {"type": "function_call_output", "call_id": call.call_id, "output": "1"}
response = client.responses.create(model=model, input=[*hello, call, output], tools=tools)
with client.responses.stream(model=model, input=[*response.output, *hello]) as stream:
    deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
return [
    [response.output_text, *deltas],
    plain.choices[0].message.content,
    "".join(part.choices[0].delta.content or "" for part in parts),
    last.usage.completion_tokens,
    called.tool_calls[0].function.arguments,
    asyncio.run(later).choices[0].message.content,
    [each.id for each in client.models.list()],
    dict(os.environ),
]
"""


def test_the_stock_client_works_inside_with_no_arguments_and_never_sees_the_key(serve, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    calling = {"message": {"content": None, "tool_calls": [CALL]}, "finish_reason": "tool_calls"}
    called = Raw({"choices": [calling]})
    server = serve(["one", "two", called, called, "three", "four", f"it is {KEY}"])
    with running(settings_for(server, model={"api_key_env": "THE_KEY"})) as runner:
        execution = runner.run(solver(STOCK_CLIENT), 0)
    *replies, environment = answer_of(execution)
    assert replies == [["three", "four"], "one", "two", 2, '{"a": 1}', "it is [key]", ["scripted"]]
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    for follow_up in (server.requests[4], server.requests[6]):
        assert follow_up.body["messages"][1]["tool_calls"] == [CALL]
        assert follow_up.body["messages"][2]["tool_call_id"] == "c1"
    assert KEY not in json.dumps(environment) + execution.trace


def test_a_command_reaches_the_gateway_but_not_the_provider_behind_it(serve):
    server = serve(["hi"])
    script = f"""
import http.client, json, os, socket, urllib.parse
url = urllib.parse.urlsplit(os.environ["RSI_GATEWAY"])
connection = http.client.HTTPConnection(url.netloc)
chunks = iter([b'{{"messages": ', json.dumps({HELLO}).encode(), b"}}"])
connection.request("POST", url.path + "/v1/chat/completions", chunks)
said = json.load(connection.getresponse())["choices"][0]["message"]["content"]
provider = ("127.0.0.1", urllib.parse.urlsplit("{server.url}").port)
print(json.dumps([said, os.strerror(socket.socket().connect_ex(provider))]))
"""
    with running(settings_for(server, command=["python3", "-c", script])) as runner:
        assert answer_of(runner.run(solver("pass"), 0)) == ["hi", "Network is unreachable"]


def test_options_go_through_and_the_token_cap_holds(serve):
    server = serve([Say("half a rep", finish="length")])
    options = {"temperature": 0.3, "stop": ["x"], "tools": [ADD], "n": 2, "seed": 1}
    with visiting(settings_for(server, model={"max_tokens": 50})) as guest:
        status, reply = post(guest, max_completion_tokens=10**6, user="me", store=True, **options)
    [sent] = [request.body for request in server.requests]
    assert sent["tools"][0]["function"]["name"] == "add"
    expected = {"model": "scripted", "messages": HELLO, "max_tokens": 50} | options
    assert sent == expected | {"tools": sent["tools"]}
    assert (status, reply["choices"][0]["finish_reason"]) == (200, "length")


def test_anthropic_is_spoken_to_in_its_own_dialect(serve):
    usage = {"input_tokens": 5, "output_tokens": 7}
    server = serve(
        [Raw({"content": [THOUGHT, USE], "stop_reason": "tool_use", "usage": usage}), "1"]
    )
    opening = [{"role": "developer", "content": [{"type": "text", "text": "Be brief."}]}, *HELLO]
    with visiting(settings_for(server, "anthropic")) as guest:
        _, first = post(guest, messages=opening, tools=[ADD], tool_choice="required", stop="x")
        [choice] = first["choices"]
        result = {"role": "tool", "tool_call_id": "c1", "content": "1"}
        _, second = post(guest, messages=[*opening, choice["message"], result], tools=[ADD])
    assert (choice["finish_reason"], choice["message"]["tool_calls"]) == ("tool_calls", [CALL])
    assert second["choices"][0]["message"]["content"] == "1"
    asked, again = (request.body for request in server.requests)
    assert asked["system"][0]["text"] == "Be brief."
    assert (asked["tool_choice"], asked["stop_sequences"]) == ({"type": "any"}, ["x"])
    assert again["messages"][1]["content"] == [THOUGHT, USE]
    assert again["messages"][2]["content"][0]["tool_use_id"] == "c1"


def test_only_the_named_models_are_served_each_at_its_own_price(serve):
    large, small = serve(["large"]), serve([Say("small")])
    cheap = small.settings(model="small", **PRICES | {"usd_per_mtok_out": 0})
    with visiting(settings_for(large, other_models=[cheap])) as guest:
        assert post(guest, model="small")[1]["choices"][0]["message"]["content"] == "small"
        status, reply = post(guest, model="dearest")
    assert (status, large.requests) == (404, [])
    assert "scripted, small" in reply["error"]["message"]
    assert guest.usd == pytest.approx(3e-6)


def test_what_has_no_bounded_price_is_refused_unsent(serve):
    server, account = serve(["hi"]), MemoryAccount()
    image = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}]
    orders = {
        "only text": {"messages": image},
        "web_search_options": {"web_search_options": {}},
        "service_tier": {"service_tier": "priority"},
        "models": {"models": ["dearest"]},
        "tools.0.type": {"tools": [{"type": "web_search"}]},
        "n:": {"n": 1000},
    }
    with visiting(settings_for(server), account) as guest:
        for cause, order in orders.items():
            status, reply = post(guest, **order)
            assert (status, cause in reply["error"]["message"]) == (400, True)
        base = guest.env["OPENAI_BASE_URL"]
        for junk in (b"{", b"[" * 10**5, b"\xff", b'{"temperature": NaN}', b"null"):
            assert send(f"{base}/chat/completions", junk)[0] == 400
        assert send(f"{base}/chat/completions", bytes(5 << 20))[0] == 413
        for extra in ({"tools": [{"type": "web_search"}]}, {"previous_response_id": "r"}):
            assert send(f"{base}/responses", json.dumps({"input": "hi"} | extra).encode())[0] == 400
        assert "chat/completions" in send(f"{base}/embeddings", b"{}")[1]["error"]["message"]
    assert (server.requests, account.reserved) == ([], [])


def test_a_runs_address_ends_with_it(serve):
    server = serve(["hi"])
    with running(settings_for(server)) as runner:
        url = answer_of(runner.run(solver("return os.environ['OPENAI_BASE_URL']"), 0))
        assert send(f"{url}/chat/completions", json.dumps({"messages": HELLO}).encode())[0] == 404
    assert server.requests == []


def test_a_rejected_option_is_the_solvers_to_mend_and_changes_no_later_call(serve):
    def script(seen):
        if "max_tokens" in seen.body:
            return Fault(400, "Use 'max_completion_tokens' instead.")
        return Fault(400, "temperature is unsupported") if "temperature" in seen.body else "fine"

    with visiting(settings_for(serve(script))) as guest:
        for _ in range(2):
            status, reply = post(guest, temperature=0)
            assert (status, "temperature" in reply["error"]["message"]) == (400, True)
        assert post(guest)[0] == 200


TURNS = st.fixed_dictionaries(
    {"role": st.sampled_from(["system", "developer", "user", "assistant", "tool"])},
    optional={
        "content": st.sampled_from([None, "", "a", [], [{"text": "b"}], [1], "\ud800"]),
        "tool_calls": st.sampled_from([None, [], [CALL], [{}]]),
        "reasoning_details": st.sampled_from([[THOUGHT], [{}], [{"type": []}]]),
    },
)


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_no_order_lets_a_solver_void_its_own_run(serve, kind):
    server = serve([Raw({"choices": [{}], "content": []})])
    with visiting(settings_for(server, kind, usd_per_run=100, calls_per_run=1000)) as guest:

        @given(st.lists(TURNS, max_size=4), st.sampled_from([None, [], [ADD]]))
        def served_or_refused(messages, tools):
            assert post(guest, messages=messages, tools=tools, tool_choice="auto")[0] in (200, 400)

        served_or_refused()
