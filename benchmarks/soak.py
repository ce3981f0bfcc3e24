"""One daemon, many small rounds, a scripted model, and faults all the way.

    python -m benchmarks.soak [--rounds N] [--seed N]

The daemon is paused twenty times to be measured at rest, and the second time ends the warm-up.
At the end it is left waiting for its schedule, to measure what idling costs.
"""

import argparse
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.kills import SET_CHILD_SUBREAPER, disagreements
from rsi.daemon.herald import REPORT_EVERY_S
from rsi.runs.inside.kernel import syscall
from rsi.runs.syscalls import architecture
from rsi.store.duty import read_duty
from rsi.store.flags import Flag, Flags
from tests.daemon.running import LEAP_DAY, SMALL
from tests.scripted_model import HANG_UP, Fault, Raw, Say, ScriptedModel, Seen
from tests.toy import Toy, change, wait_until

SAMPLES = 20
# Answers as the toy's solver would, at a fraction of the cost of Python with numpy.
QUICK_SOLVER = ["sed", "-n", r's/^AIM = \(.*\)/{"quality": \1}/p', "solve.py"]
MODEL_FAULTS = {
    "rate limit": Fault(429, headers={"retry-after": 0}),
    "server error": Fault(500, headers={"retry-after": 0}),
    "no credit": Fault(402),
    "dropped connection": HANG_UP,
    "no chat reply": Raw("<html>"),
    "cut-off reply": Say("Aim hi", finish="length"),
}


@dataclass(frozen=True)
class Sample:
    rounds: int
    mb: float
    descriptors: int
    threads: int
    processes: int
    scratch: int  # folders left in TMPDIR


class Soak:
    def __init__(self, folder: Path, seed: int) -> None:
        self.toy, self.scratch = Toy(folder), folder / "tmp"
        self.flags = Flags(self.toy.workspace)
        self.model_rng, self.rng = random.Random(seed), random.Random(seed + 1)
        self.injected: Counter[str] = Counter()
        self.scratch.mkdir()

    def reply(self, seen: Seen) -> object:
        rng = self.model_rng
        if rng.random() < 0.05:
            self.injected[fault := rng.choice(list(MODEL_FAULTS))] += 1
            return MODEL_FAULTS[fault]
        if not (aims := re.findall(r"^AIM = (\S+)$", seen.prompt, re.MULTILINE)):
            return "Aim higher."  # the loop asks for more than edits
        aim = aims[-1]
        step = rng.choices([0.3, -0.3], [1, 100])[0] + rng.uniform(0, 0.01)
        return change(f"AIM = {aim}", f"AIM = {float(aim) + step:.6f}")

    def start(self, model: ScriptedModel) -> None:
        self.toy.use(model)
        self.toy.configure(**SMALL, schedule={"continuous": True, "rest_s": 0, "retry_s": 0.05})
        self.toy.configure(
            budget={"runs_per_round": 100, "transcripts_mb": 1}, solver={"command": QUICK_SOLVER}
        )
        env = {"TMPDIR": str(self.scratch)}
        self.daemon = self.toy.start("daemon", env=env, stderr=subprocess.DEVNULL)
        self.process = psutil.Process(self.daemon.pid)

    @property
    def rounds(self) -> int:
        assert self.daemon.poll() is None, "the daemon died"
        return self.toy.count("rounds", "record NOT NULL")

    def play_until(self, rounds: int) -> None:
        faults = [self.kill_the_round, self.stop_flag, self.broken_settings, self.full_disk]
        while (before := self.rounds) < rounds:
            if self.rng.random() < 0.1:
                time.sleep(self.rng.uniform(0, 0.5))
                (fault := self.rng.choice(faults))()
                self.injected[fault.__name__.replace("_", " ")] += 1
            deadline = time.monotonic() + 600
            while self.rounds == before:
                assert time.monotonic() < deadline, self.toy.rsi("status").stdout
                time.sleep(0.2)

    def kill_the_round(self) -> None:
        with suppress(psutil.NoSuchProcess):
            wait_until(self.process.children)[0].kill()

    def stop_flag(self) -> None:
        self.flags.set(Flag.STOP)
        self.await_rest()
        self.flags.clear(Flag.STOP)

    def broken_settings(self) -> None:
        self.toy.edit("rsi.toml", "[budget]", "[budget")
        self.await_rest()
        self.toy.configure()

    def full_disk(self) -> None:
        """No file can grow, until an attempt has failed for it."""
        limit = self.process.rlimit(resource.RLIMIT_FSIZE)
        self.process.rlimit(resource.RLIMIT_FSIZE, (1000, limit[1]))
        wait_until(lambda: read_duty(self.toy.workspace).failures, 600)
        self.process.rlimit(resource.RLIMIT_FSIZE, limit)

    def await_rest(self) -> None:
        wait_until(lambda: not read_duty(self.toy.workspace).started, 600)

    def sample(self) -> Sample:
        self.flags.set(Flag.PAUSE)
        time.sleep(1)
        self.await_rest()
        # The daemon may yet be writing its metrics or its report. A leak would be in every look.
        looks = [self.look() for _ in range(3)]
        sample = min(looks, key=lambda look: (look.processes, look.descriptors))
        print(sample, flush=True)
        return sample

    def look(self) -> Sample:
        time.sleep(0.3)
        psutil.wait_procs(self.process.children(), timeout=60)
        for child in psutil.Process().children():
            if child != self.process and child.status() == psutil.STATUS_ZOMBIE:
                child.wait()  # as init would
        return Sample(
            self.rounds,
            round(self.process.memory_info().rss / 1e6, 1),
            self.process.num_fds(),
            self.process.num_threads(),
            len(psutil.Process().children(recursive=True)),
            len([*self.scratch.glob("rsi-*/*")]),
        )

    def idle(self, seconds: float) -> float:
        """The share of a core."""
        self.toy.configure(schedule=LEAP_DAY | {"continuous": False})
        self.flags.clear(Flag.PAUSE)
        time.sleep(REPORT_EVERY_S + 5)  # for the last report
        wait_until(lambda: not read_duty(self.toy.workspace).owed and not self.process.children())
        before = sum(self.process.cpu_times()[:4])
        time.sleep(seconds)
        return (sum(self.process.cpu_times()[:4]) - before) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--idle-s", type=float, default=60)
    options = parser.parse_args()
    syscall(architecture().numbers["prctl"], SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # to count orphans
    with tempfile.TemporaryDirectory() as folder:
        soak, samples = Soak(Path(folder), options.seed), []
        with ScriptedModel(soak.reply) as model:
            soak.start(model)
            try:
                for part in range(1, SAMPLES + 1):
                    soak.flags.clear(Flag.PAUSE)
                    soak.play_until(options.rounds * part // SAMPLES)
                    samples.append(soak.sample())
                    model.requests.clear()
                share = soak.idle(options.idle_s)
                idle_mb = soak.process.memory_info().rss / 1e6
            finally:
                soak.daemon.terminate()
                soak.daemon.wait()
        toy, warm, later = soak.toy, samples[1], samples[2:]
        growth = max(each.mb for each in later) / warm.mb - 1
        checks = {
            "memory grew by 10%": growth < 0.1,
            "descriptors grew": all(each.descriptors <= warm.descriptors for each in later),
            "threads grew": all(each.threads <= warm.threads for each in later),
            "a process was left": all(each.processes == 1 for each in samples),
            "a folder was left": not samples[-1].scratch,
            "idling takes 0.5% of a core": share < 0.005,
            "idling takes 150 MB": idle_mb < 150,
            "a fault became a score": not toy.count("runs", "status != 'ok'"),
        }
        faults = [fault for fault, holds in checks.items() if not holds] + disagreements(toy)
        print(f"rounds: {dict(Counter(toy.outcomes))}, of {toy.count('runs'):,} runs")
        print(f"faults injected: {soak.injected.total()}, {dict(soak.injected)}")
        print(f"memory after warm-up {growth:+.1%}; idle: {share:.2%} of a core, {idle_mb:.0f} MB")
        largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
        print(f"largest process {largest:.0f} MB; ledger {toy.workspace.ledger.stat().st_size:,} B")
        print(f"{sum(os.times()[:4]):.0f} s of CPU", *(f"FAULT: {f}" for f in faults), sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
