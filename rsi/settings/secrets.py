"""Keeps the environment's keys out of text whose author is unknown, such as a grader's error."""

import os
import re

SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?$|^RSI_NOTIFY_URLS$", re.IGNORECASE)
SHORTEST = 12  # a shorter value is a placeholder, and may be an ordinary word


def without_secrets(text: str) -> str:
    secrets = [
        (word, name)
        for name in filter(SECRET_NAME.search, os.environ)
        for word in os.environ[name].split()
        if len(word) >= SHORTEST
    ]
    for word, name in sorted(secrets, key=lambda secret: -len(secret[0])):
        text = text.replace(word, f"[{name}]")
    return text
