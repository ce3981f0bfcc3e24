"""These run the real SmolLM2-135M, which the first of them to start downloads and converts."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event

import httpx
import pytest

from rsi.errors import Stopped, UsageError
from rsi.models.chat import BadReply
from rsi.models.connect import connect
from rsi.models.llamacpp import LlamaCppWire
from rsi.settings.model import ModelSettings
from tests.models.asking import question, scripted
from tests.scripted_model import MemoryAccount, Raw

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = question("What is the capital of France?", temperature=0, stop=(".",), max_tokens=20)
AREA = {
    "text": "Write a Python function for the area of a rectangle.",
    "prefill": "def area(width, height):\n    return ",
    "stop": ("\n",),
}


@contextmanager
def embedded(account=None, stop=None, model=SMALL):
    settings = ModelSettings(model=model, context_tokens=512)
    with connect(settings, account or MemoryAccount(), stop or Event()) as connected:
        yield connected


def servers(parent="self"):
    """The pids of a process's children that serve a model."""
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    children = [pid for file in lists for pid in file.read_text().split()]
    return {int(pid) for pid in children if "rsi.models.server" in command_line(pid)}


def command_line(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_text()
    except OSError:
        return ""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def account():
    return MemoryAccount()


@pytest.fixture(scope="module")
def model(account):
    with embedded(account) as connected:
        connected.complete(CAPITAL)
        yield connected


def test_the_converted_model_gives_sensible_answers(model, account):
    assert model.complete(CAPITAL).text == "The capital of France is Paris"
    assert model.complete(question(**AREA, temperature=0)).text == "width * height"
    assert {receipt.usd for receipt in account.receipts.values()} == {0}


def test_choices_share_one_cached_prompt_and_are_all_counted(model):
    one = model.complete(question(**AREA, temperature=0))
    eight = model.complete(question(**AREA, temperature=0, choices=8))
    assert eight.texts == one.texts * 8
    assert (eight.usage.input, eight.usage.output) == (one.usage.input, 8 * one.usage.output)
    assert eight.usage.cache_read >= eight.usage.input - 1


def test_prompts_that_alternate_are_each_read_once(model):
    requests = [
        question(
            f"{AREA['text']} {topic * 20}",
            prefill=AREA["prefill"],
            stop=("\n",),
            temperature=0,
            choices=8,
        )
        for topic in ("Be brief. ", "Use Python. ")
    ]
    usages = [model.complete(request).usage for request in requests * 2]
    assert [usage.input - usage.cache_read for usage in usages[2:]] == [1, 1]


def test_a_flawed_choice_is_dropped_without_losing_the_others(monkeypatch):
    monkeypatch.setenv("MY_KEY", "none")
    counts = {"tokens_evaluated": 9, "tokens_predicted": 3, "timings/cache_n": 0}
    ends = [(" a +", "limit"), (" a", "word"), ("", "eos"), (" b", "eos")]
    replies = {
        "/v1/apply-template": {"prompt": ""},
        "/v1/tokenize": {"tokens": [1]},
        "/v1/completion": [{"content": text, "stop_type": end} | counts for text, end in ends],
    }
    with scripted(lambda seen: Raw(replies[seen.path]), api_key_env="MY_KEY") as rig:
        client = replace(rig.model, wire=LlamaCppWire(rig.model.transport, 512))
        reply = client.complete(question(**AREA, choices=4))
    assert (reply.texts, reply.usage.output) == (("a", "b"), 12)


@pytest.mark.parametrize(
    ("options", "flaw"),
    [
        ({"text": "Tell a long story.", "max_tokens": 2}, "cut-off"),
        ({"text": "word " * 600}, "too-long"),
    ],
)
def test_a_reply_or_prompt_that_does_not_fit_is_a_named_failure(model, options, flaw):
    with pytest.raises(BadReply) as raised:
        model.complete(question(**options, temperature=0))
    assert raised.value.kind == flaw


def test_choices_never_overflow_the_context_that_they_share(model):
    request = question("word " * 430, prefill="1, 2, 3, 4, 5, 6,", temperature=0, choices=8)
    with pytest.raises(BadReply, match="cut off"):
        model.complete(request)


def test_the_server_is_on_loopback_behind_a_key_that_no_process_listing_shows(model, account):
    endpoint = model._client.transport.endpoint
    assert endpoint.url.startswith("http://127.0.0.1:")
    stranger = httpx.post(f"{endpoint.url}/completion", json={"prompt": "a"}, trust_env=False)
    assert stranger.status_code == 401
    [pid] = servers()
    assert endpoint.key not in command_line(pid) + Path(f"/proc/{pid}/environ").read_text()
    assert endpoint.key not in repr([account.reserved, account.receipts])


def test_llama_cpps_chat_endpoint_works_as_an_openai_server(model, monkeypatch):
    endpoint = model._client.transport.endpoint
    monkeypatch.setenv("MY_KEY", endpoint.key)
    settings = ModelSettings(
        kind="openai",
        model="any",
        base_url=f"{endpoint.url}/v1",
        api_key_env="MY_KEY",
        prefill=True,
    )
    with connect(settings, MemoryAccount(), Event()) as remote:
        assert remote.complete(question(**AREA, temperature=0)).text == "width * height"
        with pytest.raises(BadReply, match="context"):
            remote.complete(question("word " * 600))


def test_the_server_starts_at_need_offline_restarts_and_ends_with_the_context(model, monkeypatch):
    others = servers()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with embedded() as second:
        assert servers() == others
        second.complete(CAPITAL)
        [pid] = servers() - others
        os.kill(pid, signal.SIGKILL)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        assert "Paris" in second.complete(CAPITAL).text
    with pytest.raises(Stopped):
        second.complete(CAPITAL)
    assert servers() == others


@pytest.mark.usefixtures("model")
def test_the_server_dies_with_a_loop_that_is_killed():
    code = (
        "from tests.models.test_embedded import *\n"
        "with embedded() as model:\n"
        "    print(model.complete(CAPITAL).text, flush=True)\n"
        "    input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], **pipes
    ) as loop:
        assert b"Paris" in loop.stdout.readline()
        [pid] = servers(loop.pid)
        loop.kill()
        wait_until(lambda: not command_line(pid))


def test_stop_ends_a_download(monkeypatch, tmp_path):
    stop, others = Event(), servers()
    with socket.create_server(("127.0.0.1", 0)) as silent_hub, ThreadPoolExecutor() as pool:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent_hub.getsockname()[1]}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        silent_hub.settimeout(60)
        with embedded(stop=stop, model="some/model") as model:
            call = pool.submit(model.complete, CAPITAL)
            with silent_hub.accept()[0]:
                stop.set()
                assert isinstance(call.exception(timeout=60), Stopped)
            assert servers() == others


@pytest.mark.parametrize(
    ("content", "cause"), [(b"GGUF and no more", "cannot load"), (b"text", "not a GGUF file")]
)
def test_a_broken_model_file_is_one_clear_line(tmp_path, content, cause):
    (file := tmp_path / "model.gguf").write_bytes(content)
    with embedded(model=str(file)) as model, pytest.raises(UsageError, match=cause):
        model.complete(CAPITAL)
