import json
import traceback

import pytest
from pydantic import ValidationError

from rsi.errors import UsageError
from rsi.models.chat import ProviderError
from rsi.models.endpoint import find_endpoint
from rsi.settings.model import ModelSettings
from tests.models.asking import scripted
from tests.scripted_model import Fault, Raw, ScriptedModel

KEY = "sk-test/0123456789+abc"
USUAL = {"OPENAI_API_KEY": "o" * 9, "OPENROUTER_API_KEY": "r" * 9, "ANTHROPIC_API_KEY": "a" * 9}


@pytest.mark.parametrize(
    ("kind", "url", "key"),
    [
        ("openai", None, "o" * 9),
        ("anthropic", None, "a" * 9),
        ("openai", "https://OpenRouter.ai/api/v1", "r" * 9),
        ("openai", "http://api.openai.com/v1", ""),
        ("openai", "https://api.openai.com.example/v1", ""),
        ("openai", "https://gateway.example/api.openai.com", ""),
        ("anthropic", "http://localhost:8080", ""),
    ],
)
def test_a_providers_usual_key_is_for_that_provider_alone(kind, url, key):
    assert find_endpoint(ModelSettings(kind=kind, model="m", base_url=url), USUAL).key == key


@pytest.mark.parametrize(
    ("kind", "header", "value"),
    [("openai", "authorization", f"Bearer {KEY}"), ("anthropic", "x-api-key", KEY)],
)
def test_only_a_named_key_reaches_another_server(monkeypatch, kind, header, value):
    monkeypatch.setenv(name := f"{kind.upper()}_API_KEY", f"{KEY}\r\n")
    with (
        scripted(["hi"], kind=kind) as unnamed,
        scripted(["hi"], kind=kind, api_key_env=name) as rig,
    ):
        unnamed.ask()
        rig.ask()
    assert header not in unnamed.server.requests[0].headers
    assert rig.server.requests[0].headers[header] == value


@pytest.mark.parametrize("environ", [{}, {"OPENAI_API_KEY": " "}, {"OPENAI_API_KEY": "sécret\n1"}])
def test_a_missing_or_mangled_key_names_its_variable(environ):
    with pytest.raises(UsageError, match=r"OPENAI_API_KEY.*export") as raised:
        find_endpoint(ModelSettings(kind="openai", model="m"), environ)
    assert "cret" not in str(raised.value)


def test_a_key_pasted_as_the_variables_name_is_not_repeated():
    with pytest.raises(UsageError) as raised:
        find_endpoint(ModelSettings(kind="openai", model="m", api_key_env="gsk_0123abc"), {})
    assert "0123abc" not in str(raised.value)


def test_an_echoed_key_reaches_no_reply_record_or_error(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    escaped = json.dumps({"error": KEY}).replace("/", "\\/").replace("+", "\\u002B")
    script = [f"you sent {KEY}", Raw(escaped, 500), Fault(401, f"bad key {KEY}")]
    with scripted(script, api_key_env="MY_KEY") as rig:
        reply = rig.ask(f"a prompt that holds {KEY}")
        with pytest.raises(ProviderError, match="check the key in MY_KEY") as raised:
            rig.ask()
    error = traceback.format_exception(raised.value)
    assert reply.text == "you sent [key]"
    assert "0123456789" not in repr([rig.account.reserved, rig.account.receipts, error, rig.model])


def test_a_placeholder_key_does_not_mangle_replies(monkeypatch):
    monkeypatch.setenv("MY_KEY", "None")
    with scripted(["return None"], api_key_env="MY_KEY") as rig:
        assert rig.ask().text == "return None"


def test_a_proxy_does_not_divert_calls_to_loopback(monkeypatch):
    with ScriptedModel(["from the proxy"]) as proxy:
        for name in "http_proxy", "HTTP_PROXY", "ALL_PROXY":
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        with scripted(["direct"]) as rig:
            assert rig.ask().text == "direct"


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"kind": "openai"}, "needs a model"),
        ({"base_url": "http://localhost:1/v1"}, 'kind = "openai"'),
        ({"base_url": "localhost:11434"}, "whole address"),
        ({"base_url": "https://me:pw@gateway.example"}, "api_key_env"),
        ({"base_url": "https://gateway.example?key=1"}, "api_key_env"),
        ({"api_key_env": "sk-0123"}, "not the key itself"),
        ({"usd_per_mtok_in": 1}, "both"),
        ({"kind": "anthropic", "model": "m", "max_tokens": 30_000}, "21333"),
    ],
)
def test_wrong_settings_say_what_to_write(settings, fix):
    with pytest.raises(ValidationError, match=fix):
        ModelSettings(**settings)
