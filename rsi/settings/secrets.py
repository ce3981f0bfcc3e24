"""Keeps the environment's keys out of text whose author is unknown, such as a grader's error."""

import os
import re

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?$|^RSI_NOTIFY_URLS$", re.IGNORECASE)
_SHORTEST = 12  # a shorter value is a placeholder, and may be an ordinary word


def without_secrets(text: str) -> str:
    secrets = [
        (word, name)
        for name in filter(_SECRET_NAME.search, os.environ)
        for word in os.environ[name].split()
        if len(word) >= _SHORTEST
    ]
    for word, name in sorted(secrets, key=lambda secret: -len(secret[0])):
        text = text.replace(word, f"[{name}]")
    return text
