"""Runs a tool's command apart from the user's keys and settings, and meters all its processes."""

import os
import resource
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.peers.problems import INSIDE

CHECKOUT = Path(__file__).parents[2]
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "WANDB_MODE": "disabled", "MLFLOW_DISABLE_TELEMETRY": "true"}
SAMPLE_S = 0.2


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    memory_mb: float  # the peak, of samples


def run(command, folder):
    env = NO_TELEMETRY | {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "PYTHONPATH": f"{INSIDE}:{CHECKOUT}",
        "OPENBLAS_NUM_THREADS": "1",
    }
    before, peak, log = _childrens_cpu_s(), 0, folder / "log"
    with (
        log.open("a") as output,
        psutil.Popen(command, cwd=folder, env=env, stdout=output, stderr=output) as process,
    ):
        while process.poll() is None:
            peak = max(peak, _memory(process))
            time.sleep(SAMPLE_S)
    if process.returncode:
        raise subprocess.SubprocessError(f"{command} failed:\n{log.read_text()[-2000:]}")
    return Usage(_childrens_cpu_s() - before, peak / 2**20)


def _childrens_cpu_s():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _memory(process):
    """Each process's own pages, and the shared ones once, whoever else has them mapped."""
    sizes = []
    with suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                sizes.append(each.memory_full_info())
    shared = max((size.rss - size.uss for size in sizes), default=0)
    return shared + sum(size.uss for size in sizes)
