"""Fills in the prompt with an example, asks the model, and answers with its reply."""

import http.client
import json
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

PROMPT = "prompt.md"
PLACE = re.compile(r"\{\{\s*([^{}\n]+?)\s*\}\}|\{([^{}\n]+)\}")


def solve(example):
    fields = example if isinstance(example, dict) else {"input": example}
    return ask(filled(Path(PROMPT).read_text(encoding="utf-8-sig"), fields)).strip()


def filled(prompt, fields):
    """{name} or {{name}} stands for a field. Fields that have no place follow the prompt."""
    texts = {
        name.lower(): value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in fields.items()
    }
    placed = {(double or single).lower() for double, single in PLACE.findall(prompt)}
    prompt = PLACE.sub(lambda place: texts.get((place[1] or place[2]).lower(), place[0]), prompt)
    rest = [f"{name}: {text}" for name, text in texts.items() if name not in placed]
    return "\n\n".join([prompt.strip(), *rest])


def ask(prompt):
    request = {"model": os.environ["RSI_MODEL"], "messages": [{"role": "user", "content": prompt}]}
    gateway = urlsplit(os.environ["OPENAI_BASE_URL"])
    connection = http.client.HTTPConnection(gateway.netloc)
    headers = {
        "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}",
        "Content-Type": "application/json",
    }
    connection.request("POST", f"{gateway.path}/chat/completions", json.dumps(request), headers)
    reply = json.load(connection.getresponse())
    if "error" in reply:
        raise RuntimeError(reply["error"]["message"])
    return reply["choices"][0]["message"]["content"] or ""
