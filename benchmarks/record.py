"""How fast the record is read: 1,000 rounds and 500,000 runs, from simulated scores.

    python -m benchmarks.record [--rounds N] [--ready SHARE]

Each command is a fresh process, as a user would start it. It exits with 1 if a target is missed.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time

from tests.chronicle import give_a_past
from tests.toy import Toy

RUNS_A_ROUND = 500
REPEATS = 5
REPORT_MB = 5
TARGET_S = {"--help": 0.2, "status": 0.5, "digest": 0.5, "log": None, "show": None, "report": 10}


def cpu_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(toy: Toy, command: str) -> tuple[float, float]:
    """The median wall and CPU seconds."""
    walls, cpus = [], []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), cpu_s()
        subprocess.run(
            [sys.executable, "-m", "rsi", "-C", toy.root, command],
            stdout=subprocess.DEVNULL,
            check=True,
        )
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_s() - cpu)
    return statistics.median(walls), statistics.median(cpus)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--ready", type=float, default=1.0, help="the share that reach a verdict")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        toy = Toy(folder)
        record = give_a_past(toy.workspace, options.rounds, runs=RUNS_A_ROUND, ready=options.ready)
        print(
            f"{len(record.rounds):,} rounds, {toy.count('runs'):,} runs, "
            f"{len(record.generations)} generations; "
            f"generations.json is {toy.workspace.record.stat().st_size / 1e6:.1f} MB"
        )
        missed = False
        for command, target in TARGET_S.items():
            wall, cpu = timed(toy, command)
            missed |= bool(target and wall > target)
            print(
                f"rsi {command:7} {wall:5.2f} s wall {cpu:5.2f} s CPU   target {target or 'none'}"
            )
        size = (toy.root / "results" / "report.html").stat().st_size / 1e6
        print(f"report.html {size:.2f} MB   target {REPORT_MB}")
    sys.exit(missed or size > REPORT_MB)


if __name__ == "__main__":
    main()
