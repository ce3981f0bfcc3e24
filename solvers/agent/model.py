"""Calls the model through rsi's gateway, which holds the key and retries an outage itself."""

import json
import os
from urllib.error import HTTPError
from urllib.request import Request, urlopen

MAX_TOKENS = 4096


class ModelError(Exception):
    """The gateway refused the call, as when the run's money is spent."""


def ask(messages):
    order = {"model": os.environ["RSI_MODEL"], "messages": messages, "max_tokens": MAX_TOKENS}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = Request(url, json.dumps(order).encode(), {"Content-Type": "application/json"})
    try:
        with urlopen(request) as response:
            return json.load(response)["choices"][0]["message"]["content"] or ""
    except HTTPError as error:
        raise ModelError(json.load(error)["error"]["message"]) from None
