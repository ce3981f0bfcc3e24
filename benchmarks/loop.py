"""Runs a second of whole commands, against bare `python` launches on the same cores.

    python -m benchmarks.loop [--repeats N]

The task is trivial and the model is scripted, so what is left is rsi: start-up, proposals, merges,
confined runs, grading, the ledger, the gate and git. Then the model and the solver are both made
to wait, to show what overlapping them saves.
"""

import argparse
import itertools
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.scripted_model import Say, ScriptedModel
from tests.toy import Toy, change

CORES = len(os.sched_getaffinity(0))
KNOBS = 40
TOKENS = 2000
USD = 0.02  # so that a default round can afford 100 proposals
CASES = [(USD, "rescore", "v0", "--runs", 6000), (USD, "run"), (0, "run")]
TASKS = """\
import random

from rsi import Task


def grade(instance, answer):
    return 10 + answer + random.Random(f"{instance} {answer}").gauss(0, 1)


TASKS = [Task(name="sum", statement="Answer high.", generate=lambda seed: seed, grade=grade)]
"""


def solver(wait_s: float = 0) -> str:
    knobs = "".join(f"K{n} = 0.0\n\n" for n in range(KNOBS))
    total = f"np.sum([{', '.join(f'K{n}' for n in range(KNOBS))}])"
    body = f"    time.sleep({wait_s})\n    return {total}\n"
    return f"import time\n\nimport numpy as np\n\n{knobs}\ndef solve(instance):\n{body}"


@contextmanager
def workspace(
    run_s: float = 0, call_s: float = 0, seed: int = 0, usd: float = USD, **proposer
) -> Iterator[Toy]:
    """Its model turns one knob at a time, mostly for the worse, at `usd` a call."""
    rng = random.Random(seed)

    def script(seen):
        time.sleep(call_s)
        name = f"K{rng.randrange(KNOBS)}"
        line, value = re.search(rf"^{name} = (\S+)$", seen.prompt, re.MULTILINE).group(0, 1)
        turned = f"{name} = {float(value) + rng.gauss(-0.02, 0.04):.5f}"
        usage = {"prompt_tokens": 0, "completion_tokens": TOKENS}
        return Say(change(line, turned, f"Turn {name}"), usage=usage)

    with tempfile.TemporaryDirectory() as folder, ScriptedModel(script) as server:
        toy = Toy(folder, solver(run_s), TASKS)
        toy.tables = {}
        prices = {"usd_per_mtok_in": 0, "usd_per_mtok_out": usd * 1e6 / TOKENS}
        toy.use(server, max_tokens=TOKENS, **prices, **proposer)
        yield toy


def timed(toy: Toy, *command: object) -> tuple[float, float, float]:
    """Seconds, the CPU seconds of all its processes, and the most MB that any one held."""
    start = time.monotonic()
    process = toy.start(*command, stderr=subprocess.STDOUT)
    with process.stdout as output:
        said = output.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said[-2000:]
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def bare_per_s(count: int = 30 * CORES) -> float:
    command = [sys.executable, "-c", solver() + "print(solve(0))"]
    env = {"OPENBLAS_NUM_THREADS": "1"}

    def launch(_):
        subprocess.run(command, env=env, capture_output=True, check=True)

    start = time.monotonic()
    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(launch, range(count)))
    return count / (time.monotonic() - start)


def throughput(seed: int, usd: float, *command: object) -> None:
    bare = bare_per_s()
    with workspace(seed=seed, usd=usd) as toy:
        seconds, cpu_s, mb = timed(toy, *command)
        runs, proposals = toy.count("runs"), toy.count("proposals")
    bare = (bare + bare_per_s()) / 2  # the machine's speed drifts
    print(
        f"rsi {command[0]}, {runs} runs and {proposals} proposals: {runs / seconds:.0f} runs/s "
        f"against {bare:.1f} bare, {runs / seconds / bare:.1f}x; {1000 * cpu_s / runs:.1f} ms of "
        f"CPU a run, {cpu_s / seconds / CORES:.0%} of {CORES} cores, {mb:.0f} MB"
    )


def overlap(setting: str) -> None:
    with workspace(run_s=0.05, call_s=0.5, overlap=setting) as toy:
        toy.configure(budget={"runs_per_round": 1000})
        seconds, _, _ = timed(toy, "run")
        proposals, lost = toy.count("proposals"), toy.count("proposals", "tree IS NULL")
    print(f'overlap = "{setting}": {seconds:.1f} s, {proposals} proposals, {lost} lost')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    for case, seed in itertools.product(CASES, range(parser.parse_args().repeats)):
        throughput(seed, *case)
    for setting in ("never", "always"):
        overlap(setting)


if __name__ == "__main__":
    main()
