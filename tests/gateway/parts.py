"""A gateway before a scripted model, and ways to call it from inside and outside a run."""

import json
from contextlib import contextmanager
from threading import Event
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from rsi.gateway.gateway import open_gateway, open_runner_here
from rsi.gateway.money import Till
from rsi.gateway.waiter import open_staff
from rsi.settings.solver import SolverSettings
from tests.runs.helpers import solver
from tests.scripted_model import MemoryAccount

PRICES = {"usd_per_mtok_in": 1, "usd_per_mtok_out": 10}
HELLO = [{"role": "user", "content": "hello"}]
ASK = """\
import json, urllib.request
def ask(text, timeout=None):
    body = json.dumps({"messages": [{"role": "user", "content": text}], "max_tokens": 100})
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = json.load(urllib.request.urlopen(url, body.encode(), timeout))
    return reply["choices"][0]["message"]["content"]
"""


def settings_for(server, kind="openai", model=None, **others):
    model = server.settings(kind, **PRICES | (model or {}))
    return SolverSettings(**{"model": model, "workers": 1, "timeout_s": 30} | others)


def staff_for(settings, account=None, stop=None, sleep=lambda seconds: None):
    return open_staff(settings, Till(account or MemoryAccount()), stop or Event(), sleep)


@contextmanager
def gateway_for(settings, account=None):
    with staff_for(settings, account) as staff, open_gateway(settings, staff) as gateway:
        yield gateway


@contextmanager
def visiting(settings, account=None):
    with gateway_for(settings, account) as gateway, gateway.admit() as guest:
        yield guest


@contextmanager
def running(settings, account=None, stop=None, **options):
    stop = stop or Event()
    with (
        staff_for(settings, account, stop, **options) as staff,
        open_runner_here(settings, [], staff, stop) as runner,
    ):
        yield runner


def asking(body):
    """A solver that has `ask(text)`."""
    return solver(ASK + body)


def send(url, data):
    try:
        response = build_opener(ProxyHandler({})).open(url, data)
    except HTTPError as error:
        response = error
    with response:
        return response.status, json.load(response)


def post(guest, **order):
    body = json.dumps({"messages": HELLO, "max_tokens": 100} | order).encode()
    return send(guest.env["OPENAI_BASE_URL"] + "/chat/completions", body)
