"""Choosing a static dictionary that compresses log lines."""

import random
import re
from collections import Counter
from typing import TypedDict

from rsi.tasks.builtin.grading import grader
from rsi.tasks.builtin.search import local_search
from rsi.tasks.faults import shown
from rsi.tasks.task import Invalid, Task

STATEMENT = """\
Choose a small dictionary of phrases that compresses a log. Each use of a phrase is replaced by a
2-character code, and the dictionary is stored too. Make the total size small.

The instance is an object.
- "lines": the log, a list of strings with no line breaks in them.
- "max_phrases": the most phrases that the dictionary may hold.

The answer is a list of different, non-empty strings with no line breaks, such as ["GET /api/",
" ms"]. Order matters: each phrase in turn replaces its occurrences from left to right, and no later
phrase can match within a code or across one. In Python, the total size is exactly:

    text = "\\n".join(lines)
    for phrase in answer:
        text = text.replace(phrase, "\\n\\n")
    size = len(text) + sum(len(phrase) + 1 for phrase in answer)

The score is linear in the size: 0 at that of listing the commonest space-separated words of 3 or
more characters, or worse, and 1 at that of a greedy choice among repeated phrases followed by 400
steps of local search. Smaller sizes score above 1, invalid answers 0.
"""

CODE = "\n\n"  # no phrase holds a line break, so none can match a code
STEPS = 400
MESSAGES = (
    "GET /api/v2/{thing}s/{n} status=200 took {n} ms",
    "POST /api/v2/{thing}s status=503 took {n} ms",
    "user {user} signed in from 10.0.{n}.{n}",
    "user {user} was denied access to {thing} {n}",
    "connection to {host}.internal:5432 timed out after {n} ms",
    "connection to {host}.internal:6379 closed by peer",
    "cache miss for key {thing}:{n} on {host}",
    "retrying job sync-{thing}s (attempt {n})",
    "wrote {n} rows to table {thing}_history",
    "disk usage on {host}.internal is {n} percent",
    "queued message for {user}@example.org about {thing} {n}",
    "slow query on table {thing}_history took {n} ms",
)
WORDS = {
    "level": ("INFO", "INFO", "DEBUG", "WARNING", "ERROR"),
    "service": ("gateway", "billing-worker", "scheduler", "search-index"),
    "thing": ("order", "invoice", "customer", "shipment", "subscription"),
    "user": ("admin", "deploy-bot", "guest", "support"),
    "host": ("db-primary", "db-replica", "cache-east", "cache-west"),
}


class Instance(TypedDict):
    lines: list[str]
    max_phrases: int


def generate(seed: int) -> Instance:
    rng = random.Random(seed)

    def fill(slot: re.Match[str]) -> str:
        return rng.choice(WORDS[slot[1]]) if slot[1] in WORDS else str(rng.randrange(100))

    messages = rng.choices(rng.sample(MESSAGES, 8), k=50)
    lines = [re.sub(r"{(\w+)}", fill, "{level} [{service}] " + message) for message in messages]
    return {"lines": lines, "max_phrases": rng.randint(14, 20)}


def objective(instance: Instance, answer: object) -> int:
    if not isinstance(answer, list):
        raise Invalid(f"the answer must be a list of phrases, not {shown(answer)}")
    if len(answer) > instance["max_phrases"]:
        raise Invalid(f"there are {len(answer)} phrases, over the limit {instance['max_phrases']}")
    for place, phrase in enumerate(answer):
        if not isinstance(phrase, str) or not phrase or "\n" in phrase:
            raise Invalid(f"a phrase must be a non-empty string of one line, not {shown(phrase)}")
        if phrase in answer[:place]:
            raise Invalid(f"the phrase {shown(phrase)} appears twice")
    return _size("\n".join(instance["lines"]), answer)


def baseline(instance: Instance) -> list[str]:
    words = Counter(word for line in instance["lines"] for word in line.split() if len(word) >= 3)
    return [word for word, _ in words.most_common(instance["max_phrases"])]


def reference(instance: Instance) -> list[str]:
    text, repeated = "\n".join(instance["lines"]), _repeated_phrases(instance["lines"])

    def change(phrases: list[str], rng: random.Random) -> list[str]:
        changed = phrases.copy()
        del changed[rng.randrange(len(phrases))]
        changed.insert(rng.randrange(len(phrases)), rng.choice(repeated))
        return list(dict.fromkeys(changed))

    start = _greedy(text, repeated, instance["max_phrases"])
    return start and local_search(start, change, lambda phrases: _size(text, phrases), STEPS)


def _repeated_phrases(lines: list[str]) -> list[str]:
    """Repeated runs of whole words, each word with the marks that follow it."""
    counts = Counter(
        "".join(words[start:end])
        for words in (re.findall(r"\w+\W*", line) for line in lines)
        for end in range(len(words) + 1)
        for start in range(end)
    )
    return [phrase for phrase, count in counts.items() if count > 1]


def _greedy(text: str, repeated: list[str], most: int) -> list[str]:
    phrases: list[str] = []
    while len(phrases) < most:
        savings = {p: text.count(p) * (len(p) - len(CODE)) - len(p) - 1 for p in repeated}
        if not (repeated := [phrase for phrase in repeated if savings[phrase] > 0]):
            break
        phrases.append(max(repeated, key=savings.__getitem__))
        text = text.replace(phrases[-1], CODE)
    return phrases


def _size(text: str, phrases: list[str]) -> int:
    for phrase in phrases:
        text = text.replace(phrase, CODE)
    return len(text) + sum(len(phrase) + 1 for phrase in phrases)


TASK = Task("log-dictionary", STATEMENT, generate, grader(objective, baseline, reference))
