"""Makes an interrupted round repeatable.

A round's statistics are a pure function of its runs and of what it learns from outside: clocks,
flags and proposals. Those answers are written down in order, and read back on a replay.
"""

import json
from collections import Counter
from collections.abc import Callable
from typing import TypeVar, cast

from rsi.store.database import Database

T = TypeVar("T")
U = TypeVar("U")


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._steps: Counter[str] = Counter()
        self._written = {
            (topic, step): json.loads(value)
            for topic, step, value in database.rows("SELECT topic, step, value FROM journal")
        }
        self._topics = {topic for topic, _ in self._written}

    @property
    def retracing(self) -> bool:
        """Whether the round has yet to reach the point at which it was interrupted."""
        return any((topic, self._steps[topic]) in self._written for topic in self._topics)

    def recall(self, topic: str, find_out: Callable[[], T]) -> T:
        """What this step gave before the interruption, or else a fresh answer. It must be JSON."""
        return self.recall_stored(topic, find_out, lambda answer: answer)

    def recall_stored(self, topic: str, find_out: Callable[[], U], store: Callable[[U], T]) -> T:
        """For an answer that `store` puts elsewhere in the ledger, in the same transaction."""
        step = self._steps[topic]
        self._steps[topic] += 1
        if (topic, step) in self._written:
            return cast(T, self._written[topic, step])
        answer = find_out()
        with self._database.transaction():
            value = store(answer)
            self._database.insert("journal", topic=topic, step=step, value=json.dumps(value))
        return value
