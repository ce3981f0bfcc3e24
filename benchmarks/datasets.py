"""CPU time to load a data set of 100,000 examples, and to refuse one past the limit."""

import json
import random
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from rsi.errors import UsageError
from rsi.settings.tasks import TaskSettings
from rsi.tasks.adapters.table import MOST_LINES
from rsi.tasks.suite import load_suite

EXAMPLES = 100_000


def main() -> None:
    rng = random.Random(0)
    rows = [(" ".join(rng.randbytes(4).hex() for _ in range(22)), "yes") for _ in range(EXAMPLES)]
    files = {
        "examples.csv": "text,label\n" + "".join(f"{text},{label}\n" for text, label in rows),
        "examples.jsonl": "".join(json.dumps({"text": a, "label": b}) + "\n" for a, b in rows),
        "too-long.csv": "text,label\n" + "a,b\n" * MOST_LINES,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_text(content)
            start, outcome = time.process_time(), "refused"
            with suppress(UsageError):
                outcome = str(load_suite(TaskSettings(data=name), Path(folder)).sizes("hidden"))
            print(f"{name}: {time.process_time() - start:.2f} s, {outcome}")


if __name__ == "__main__":
    main()
