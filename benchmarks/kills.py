"""`kill -9` at every kind of moment in a round, and what the next start makes of it.

    python -m benchmarks.kills [--kills N] [--seed N]

A rehearsal of one round that ends in a keep, with a scripted model, lists its moments: each kind of
write to the ledger, git command, file replaced, worker started and model call sent. Each trial
plays that round in a fresh copy of the workspace and is killed as one of those moments begins, or,
one trial in five, by the clock. A new daemon must then finish the round.
"""

import argparse
import copy
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import psutil

from rsi.daemon.herald import Herald
from rsi.runs.inside.kernel import syscall
from rsi.runs.runner import Runner
from rsi.runs.syscalls import architecture
from rsi.store.lineage import Lineage
from rsi.store.runs import Purpose
from rsi.store.workspace import Workspace
from tests.daemon.running import LEAP_DAY, SMALL, Running, miss_rounds
from tests.scripted_model import ScriptedModel
from tests.toy import BETTER, Toy, wait_until

SET_CHILD_SUBREAPER = 36
BETWEEN_COMMIT_AND_LEDGER = "UPDATE generations"
WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE)(?: OR \w+)?(?: INTO| FROM)? (\w+)")
PURPOSE = re.compile(f"'({'|'.join(Purpose)})'")
RUNS = "SELECT id, purpose, tree, task, seed, score FROM runs ORDER BY id"
PROPOSALS = "SELECT number, tree FROM proposals ORDER BY number"


@dataclass(frozen=True)
class Kill:
    moment: str | None  # None for a kill by the clock
    at: float  # which time that the moment comes, or the seconds to wait
    victim: (
        str  # "daemon", or the "round" that it forked, as the kernel may pick when out of memory
    )


class Probe:
    """Watches a daemon and its forks from inside, through hooks that change nothing."""

    def __init__(self, diary: Path, kill: Kill | None = None) -> None:
        self.diary, self.kill, self.seen = diary, kill, 0
        diary.write_text("")

    @property
    def moments(self) -> list[str]:
        return self.diary.read_text().splitlines()

    def install(self) -> None:
        self.daemon, self.file = os.getpid(), os.open(self.diary, os.O_WRONLY | os.O_APPEND)
        connect, run = sqlite3.connect, Runner.run

        def traced_connect(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(self.on_sql)
            return connection

        def counted_run(*arguments, **options):
            self.reach("solver run")
            return run(*arguments, **options)

        sqlite3.connect, Runner.run = traced_connect, counted_run
        Herald.report = lambda *_: None  # it only reads, and would be most of a trial's cost
        sys.addaudithook(self.on_audit)

    def on_sql(self, sql: str) -> None:
        if write := WRITE.match(sql):
            purpose = PURPOSE.search(sql) if write[2] in ("runs", "readings") else None
            self.reach(" ".join([*write.groups(), *(purpose.groups() if purpose else ())]))

    def on_audit(self, event: str, details: tuple) -> None:
        if event == "subprocess.Popen":
            words = [str(word) for word in details[1] if re.fullmatch(r"\w[a-z-]+", str(word))]
            self.reach(" ".join(words[:2]) if words[:1] == ["git"] else "start a worker")
        elif event == "os.rename":
            self.reach(f"replace {Path(details[1]).name}")
        elif event == "socket.connect":
            self.reach("call the model")

    def reach(self, moment: str) -> None:
        os.write(self.file, f"{moment}\n".encode())
        if self.kill and moment == self.kill.moment and self.moments.count(moment) == self.kill.at:
            os.write(self.file, b"killed\n")
            os.kill(self.daemon if self.kill.victim == "daemon" else os.getpid(), signal.SIGKILL)
            time.sleep(600)  # a fork that outlived its daemon would show as an orphan


class Bench:
    def __init__(self, folder: Path, model: ScriptedModel) -> None:
        self.folder, self.model = folder, model
        self.template = Toy(folder / "template")
        # A call that is cut off stays booked in full. A dear one would rightly change the round.
        self.template.use(model, usd_per_mtok_in=0.001, usd_per_mtok_out=0.001)
        self.template.configure(**SMALL, schedule=LEAP_DAY | {"retry_s": 0.01})
        self.template.configure(budget={"runs_per_round": 200})  # with fewer, a keep is not certain
        miss_rounds(self.template)
        Lineage(self.template.root)
        self.slowest_exit_s = 0.0

        toy, probe, start = self.fresh(), Probe(folder / "diary"), time.monotonic()
        self.finish(toy, probe)
        self.round_s = time.monotonic() - start
        self.moments = Counter(probe.moments)
        self.repeats = Counter(run[1:5] for run in toy.rows(RUNS))
        assert toy.outcomes == ["kept"] and BETWEEN_COMMIT_AND_LEDGER in self.moments  # noqa: PT018

    def fresh(self) -> Toy:
        toy = copy.copy(self.template)
        toy.root = self.folder / "trial/workspace"
        toy.workspace = Workspace(toy.root)
        shutil.rmtree(toy.root.parent, ignore_errors=True)
        shutil.copytree(self.template.root, toy.root, symlinks=True)
        self.model.requests.clear()
        return toy

    def finish(self, toy: Toy, probe: Probe) -> None:
        with Running(toy, prepare=probe.install) as daemon:
            daemon.until(lambda: is_at_rest(daemon))
            assert daemon.stop() == 0

    def trial(self, kill: Kill) -> list[str] | None:
        """What went wrong; None if the round ended before the kill came."""
        toy, probe = self.fresh(), Probe(self.folder / "diary", kill)
        deadline = time.monotonic() + (kill.at if kill.moment is None else 600)
        with Running(toy, prepare=probe.install) as daemon:
            wait_until(
                lambda: (
                    time.monotonic() > deadline or "killed" in probe.moments or is_at_rest(daemon)
                ),
                600,
            )
            if is_at_rest(daemon) and "killed" not in probe.moments:
                return None
            if kill.victim == "round":  # some moments are the daemon's own
                daemon.until(lambda: not daemon.alive or is_at_rest(daemon))
        orphans = self.orphans()
        stored, proposals = toy.rows(RUNS), toy.rows(PROPOSALS)
        made = probe.moments
        again = Probe(self.folder / "diary")
        self.finish(toy, again)
        if kill.victim == "round":  # the daemon that survived has finished it
            stored = stored[
                : sum(m.startswith("INSERT runs") for m in made[: made.index("killed")])
            ]
        runs = toy.rows(RUNS)
        times, before = Counter(run[1:5] for run in runs), Counter(run[1:5] for run in stored)
        now = toy.rows(PROPOSALS)
        checks = {
            f"orphans: {orphans}": not orphans,
            "a stored run was lost": runs[: len(stored)] == stored,
            "a stored run was paid for twice": all(
                times[key] <= max(count, self.repeats[key]) for key, count in before.items()
            ),
            "a run was made and not stored": kill.victim == "round"
            or again.moments.count("solver run") == len(runs) - len(stored),
            "a stored proposal was lost": now[: len(proposals)] == proposals,
            "a call was not booked": len(self.model.requests) <= toy.count("calls"),
            f"the rounds were {toy.outcomes}": toy.outcomes == ["kept"],
        }
        return [fault for fault, holds in checks.items() if not holds] + disagreements(toy)

    def orphans(self) -> list[str]:
        """They come to this process. Each must end by itself."""
        start = time.monotonic()
        _, left = psutil.wait_procs(psutil.Process().children(recursive=True), timeout=30)
        self.slowest_exit_s = max(self.slowest_exit_s, time.monotonic() - start)
        names = [" ".join(process.cmdline()) for process in left]
        for process in left:
            process.kill()
        return names + (self.orphans() if psutil.Process().children() and not left else [])


def is_at_rest(daemon: Running) -> bool:
    return any("The next round is at" in line["event"] for line in daemon.lines) and not (
        daemon.duty.owed
    )


def disagreements(toy: Toy) -> list[str]:
    """Between git, the ledger, generations.json and solver/."""
    ledger = toy.rows("SELECT 'v' || number, commit_id, tree FROM generations ORDER BY number")
    record = [(each["tag"], each["commit"], each["tree"]) for each in toy.record["generations"]]
    git = [
        (tag, *toy.git("rev-parse", f"{tag}^{{commit}}", f"{tag}:solver").split())
        for tag in toy.tags
    ]
    fsck = subprocess.run(["git", "-C", toy.root, "fsck"], capture_output=True)
    ended = toy.rows("SELECT json_extract(record, '$.outcome') FROM rounds WHERE record NOT NULL")
    checks = {
        "git, the ledger and generations.json differ": ledger == record == git,
        "generations.json lacks a round": toy.outcomes == [outcome for (outcome,) in ended],
        "main has a stray commit": int(toy.git("rev-list", "--count", "main")) == len(git) + 1,
        "solver/ is not the incumbent": not toy.git("status", "--porcelain", "solver"),
        "git is damaged": fsck.returncode == 0,
        "the ledger is damaged": toy.rows("PRAGMA integrity_check") == [("ok",)],
    }
    return [fault for fault, holds in checks.items() if not holds]


def plan(bench: Bench, rng: random.Random):
    others = sorted(bench.moments.keys() - {BETWEEN_COMMIT_AND_LEDGER})
    moments = cycle([BETWEEN_COMMIT_AND_LEDGER, *rng.sample(others, len(others))])
    while True:
        for victim in ("daemon", "daemon", "round", "daemon"):
            moment = next(moments)
            yield Kill(moment, rng.randint(1, bench.moments[moment]), victim)
        yield Kill(None, rng.uniform(0, bench.round_s), "daemon")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    syscall(architecture().numbers["prctl"], SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    landed, failed = Counter(), 0
    with tempfile.TemporaryDirectory() as folder, ScriptedModel([BETTER]) as model:
        bench = Bench(Path(folder), model)
        kills = plan(bench, random.Random(options.seed))
        while landed.total() < options.kills:
            kill = next(kills)
            # Timing steers a round, so a moment may come less often than in the rehearsal.
            while (faults := bench.trial(kill)) is None and kill.moment and kill.at > 1:
                kill = replace(kill, at=kill.at // 2)
            if faults is not None:
                landed[kill.moment or "by the clock"] += 1
                failed += bool(faults)
            for fault in faults or ():
                print(f"FAULT after {kill}: {fault}", flush=True)
    for moment in [*bench.moments, "by the clock"]:
        print(f"{landed[moment]:4} {moment}")
    reached = len(landed.keys() & bench.moments.keys())
    print(f"{landed.total()} kills, at {reached} of {len(bench.moments)} kinds of moment")
    print(f"{failed} trials with a fault; every process gone in {bench.slowest_exit_s:.2f} s")
    print(f"{sum(os.times()[:4]):.0f} s of CPU")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
