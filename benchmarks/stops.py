"""How soon STOP, SIGTERM and Ctrl-C end a run or a model call that would never end by itself.

    python -m benchmarks.stops [--times N]

The clock runs until every process that the command started is gone, and `rsi run` has exited.
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from itertools import product

import psutil

from tests.daemon.running import LEAP_DAY, SMALL, Running, miss_rounds
from tests.scripted_model import HANG, ScriptedModel
from tests.toy import SOLVER, Toy, wait_until

ENDLESS = "import time\n" + SOLVER.replace("sum(range(SPIN))", "time.sleep(600)")
WAYS = {
    "STOP": lambda running: (running.toy.root / "flags/STOP").touch(),
    "SIGTERM": lambda running: os.kill(running.pid, signal.SIGTERM),
    "Ctrl-C": lambda running: os.killpg(running.pid, signal.SIGINT),
}


def seconds_to_stop(command: str, way: str, work: str) -> float:
    with tempfile.TemporaryDirectory() as folder, ScriptedModel([HANG]) as model:
        toy = Toy(folder, ENDLESS if work == "run" else SOLVER)
        toy.use(model)
        toy.configure(**SMALL, schedule=LEAP_DAY)
        toy.configure(solver={"timeout_s": 600})
        miss_rounds(toy)
        with Running(toy, command=[command]) as running:
            running.until(model.asked.is_set if work == "call" else lambda: is_solving(running))
            family, start = running.process.children(recursive=True), time.monotonic()
            WAYS[way](running)
            waits = (command, way) == ("daemon", "STOP")
            wait_until(lambda: not any(map(psutil.Process.is_running, family)))
            wait_until(lambda: waits or not running.alive)
            return time.monotonic() - start


def is_solving(running: Running) -> bool:
    """The same processes for a second: only the endless run lasts so long."""
    before = running.process.children(recursive=True)
    time.sleep(1)
    return len(before) >= 2 and before == running.process.children(recursive=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=3)
    times, slowest = parser.parse_args().times, 0.0
    for command, way, work in product(("run", "daemon"), WAYS, ("run", "call")):
        seconds = max(seconds_to_stop(command, way, work) for _ in range(times))
        slowest = max(slowest, seconds)
        print(f"rsi {command:7} {way:8} during a {work:5} {seconds:.2f} s at most", flush=True)
    sys.exit(slowest > 2)


if __name__ == "__main__":
    main()
