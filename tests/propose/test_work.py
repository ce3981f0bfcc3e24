"""The tool-calling loop, over plain tools and a scripted server."""

import json
from itertools import count
from threading import Event

import pytest

from rsi.models.chat import Message
from rsi.models.connect import connect
from rsi.propose.agent.tools import Finished, Toolbox, ToolError
from rsi.propose.agent.work import Limits, work
from rsi.settings.model import ModelSettings
from tests.scripted_model import Fault, MemoryAccount, Raw, Say, ScriptedModel, use

KINDS = ["openai", "anthropic"]


def add(a: int, b: int = 0) -> str:
    """Add two numbers."""
    if a < 0:
        raise ToolError("a must not be negative")
    return f"sum {a + b}"


def shout(times: int) -> str:
    """Make a noise."""
    return "ha\x1b" * times


def submit(answer: str) -> str:
    """Hand in the answer."""
    raise Finished(f"got {answer}")


def run(script, kind="openai", limits=Limits(), **options):  # noqa: B008
    opening = [Message("system", "Be exact."), Message("user", "Add.")]
    with ScriptedModel(script) as server:
        settings = ModelSettings(**server.settings(kind))
        with connect(settings, MemoryAccount(), Event(), lambda _: None) as model:
            done = work(model, opening, Toolbox([add, shout, submit]), limits, **options)
    return done, server.requests


def written(name, **arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


@pytest.mark.parametrize("kind", KINDS)
def test_native_calls_are_answered_until_a_tool_ends_the_work(kind):
    both = Say("Two at once", "tool_calls", calls=(("add", {"a": 1, "b": 2}), ("add", {"a": -1})))
    done, seen = run([both, use("submit", answer="3")], kind)
    assert (done.ending, done.native) == ("finished", True)
    assert [step.status for step in done.steps] == ["ok", "failed", "final"]
    assert seen[1].prompt.endswith("sum 3\nError: a must not be negative")
    assert "Add two numbers." in json.dumps(seen[0].body["tools"])
    assert "<tool_call>" not in seen[0].prompt
    roles = [message["role"] for message in seen[1].body["messages"]]
    assert roles[-3:] == (
        ["assistant", "tool", "tool"] if kind == "openai" else ["user", "assistant", "user"]
    )


def test_signed_reasoning_goes_back_unchanged_and_the_last_result_is_cached():
    content = [
        {"type": "thinking", "thinking": "hm", "signature": "s1"},
        {"type": "tool_use", "id": "t1", "name": "add", "input": {"a": 1}},
    ]
    _, seen = run([Raw({"content": content, "stop_reason": "tool_use"}), "Done."], "anthropic")
    _, reply, results = seen[1].body["messages"]
    assert reply["content"] == content
    assert results["content"][0]["tool_use_id"] == "t1"
    assert "cache_control" in results["content"][-1]


def test_a_call_with_no_id_and_parsed_arguments_is_read_and_its_reasoning_echoed():
    call = {"function": {"name": "add", "arguments": {"a": 4}}}
    message = {"content": None, "tool_calls": [call], "reasoning_details": [{"data": "x"}]}
    _, seen = run([Raw({"choices": [{"message": message}]}), "Done."])
    reply, result = seen[1].body["messages"][-2:]
    assert reply["reasoning_details"] == [{"data": "x"}]
    assert (result["tool_call_id"], result["content"]) == (reply["tool_calls"][0]["id"], "sum 4")


@pytest.mark.parametrize(
    "refusal",
    [
        Fault(400, "registry.ollama.ai/library/gemma does not support tools"),
        Fault(400, '"auto" tool choice requires --enable-auto-tool-choice'),
        Fault(404, "No endpoints found that support tool use"),
        Fault(500, "tools param requires --jinja flag"),
    ],
)
def test_a_server_that_refuses_tools_gets_the_text_form(refusal):
    imagined = f"{written('add', a=1, b=2)}\n<tool_result>sum 9</tool_result>{written('add', a=9)}"
    done, seen = run([refusal, imagined, "It is 3."])
    assert (done.ending, done.detail, done.native) == ("finished", "It is 3.", False)
    assert "tools" not in seen[1].body
    assert "- add: Add two numbers." in seen[1].prompt
    assert seen[2].last == "<tool_result>\nsum 3\n</tool_result>"


def test_a_refusal_in_mid_course_keeps_the_history():
    _, seen = run([use("add", a=1), Fault(400, "tool messages are not supported"), "Done."])
    assert written("add", a=1) in seen[2].prompt
    assert "sum 1" in seen[2].last


def test_a_written_call_may_be_fenced_and_hold_raw_lines_and_its_own_tags():
    text = '<tool_call>```json\n{"name": "submit", "arguments": {"answer": "a\n<tool_call>"}}\n```'
    done, _ = run([text], native=False)
    assert [step.result for step in done.steps] == ["got a\n<tool_call>"]


@pytest.mark.parametrize(
    ("reply", "clue"),
    [
        (Say(None, calls=(("add", '{"a": '),)), "not a JSON object"),
        (Say(None, calls=(("add", "[1]"),)), "the arguments"),
        (use("add", a="many"), "a: Input should be a valid integer"),
        (use("add", a=1, c=2), "c: Extra inputs"),
        (use("subtract"), "use one of add, shout, submit"),
        ("<tool_call>add(1)</tool_call>", "write a call as"),
    ],
)
def test_a_malformed_call_is_explained_and_three_in_a_row_end_the_work(reply, clue):
    done, seen = run([reply])
    assert (done.ending, len(seen)) == ("bad-call", 3)
    assert clue in seen[1].last
    for message in seen[2].body["messages"]:
        assert all(
            json.loads(c["function"]["arguments"]) != [1] for c in message.get("tool_calls", ())
        )
    assert run([reply, reply, use("add", a=1), reply, "Done."])[0].ending == "finished"


def test_the_same_call_again_and_again_is_a_runaway():
    done, seen = run([use("add", a=1)])
    assert (done.ending, len(seen)) == ("runaway", 3)


def test_steps_are_capped_and_the_model_is_warned():
    done, seen = run(lambda seen: use("add", a=len(seen.prompt)), limits=Limits(steps=6))
    assert (done.ending, len(seen)) == ("runaway", 6)
    assert "1 step left" in seen[-1].last


@pytest.mark.parametrize(("meter", "rate"), [("clock", 400), ("spent", 0.4)])
def test_time_and_money_are_capped(meter, rate):
    done, seen = run([use("add", a=1), use("add", a=2)], **{meter: count(7, rate).__next__})
    assert (done.ending, len(seen)) == ("over-budget", 2)


@pytest.mark.parametrize(
    "reply", [use("submit", answer="x" * 200_000), Say(None, calls=(("add", {"a": 1}),) * 50)]
)
def test_an_oversized_reply_ends_the_work_before_any_call(reply):
    done, _ = run([reply])
    assert (done.ending, done.steps) == ("oversized", ())


def test_long_results_are_clipped_and_old_ones_forgotten_to_stay_within_the_limit():
    times = count(10**5)
    done, seen = run(lambda _: use("shout", times=next(times)), limits=Limits(12, chars=20_000))
    assert len(done.steps) == 12
    assert max(len(request.prompt) for request in seen) <= 20_000
    assert "dropped to save room" in seen[-1].prompt
    assert "\x1b" not in seen[-1].prompt


def test_a_context_that_proves_smaller_than_thought_is_made_to_fit():
    times = count(500)

    def script(seen):
        if len(seen.prompt) > 10_000:
            return Fault(400, "maximum context length is 4096 tokens")
        return use("shout", times=n) if (n := next(times)) < 508 else "Done."

    assert run(script)[0].ending == "finished"


def test_a_cut_off_call_is_never_made():
    done, _ = run([Say(None, "length", calls=(("submit", {"answer": "hal"}),))])
    assert (done.ending, done.steps) == ("cut-off", ())
