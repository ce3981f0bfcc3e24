"""A real Dask scheduler and workers on 127.0.0.1, started as the manual starts them."""

import json
import os
import subprocess
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Event

from rsi.cluster.certificates import dask_options, make_certificates
from rsi.cluster.runner import open_cluster
from rsi.settings.cluster import ClusterSettings
from tests.toy import wait_until


class DaskCluster(AbstractContextManager):
    def __init__(self, folder, where=("--host", "tls://127.0.0.1:0"), env=()):
        self.folder, self.certificates = Path(folder), Path(folder, "certificates")
        self._processes = []
        make_certificates(self.certificates)
        note = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", *where, "--scheduler-file", note, env=env)
        wait_until(lambda: note.exists() and note.read_text().rstrip().endswith("}"))
        self.address = json.loads(note.read_text())["address"]

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    @property
    def table(self):
        """What goes under [cluster]."""
        return {"scheduler": self.address, "certificates": str(self.certificates)}

    def add_workers(self, *environments, threads=2, cwd=None):
        """One for each environment. They have no nanny, so a killed one stays dead."""
        options = ["--host", "127.0.0.1", "--no-nanny", "--nthreads", threads]
        workers = [
            self._start("worker", self.address, *options, env=env, cwd=cwd) for env in environments
        ]
        for worker in workers:
            wait_until(lambda log=worker.log: "Registered to" in log.read_text())
        return workers

    def runner(self, solver, staff=None, stop=None):
        return open_cluster(ClusterSettings(**self.table), solver, [], staff, stop or Event())

    def _start(self, *arguments, env=(), cwd=None):
        log = self.folder / f"{len(self._processes)}.log"
        command = [sys.executable, "-m", "dask", *arguments, *dask_options(self.certificates)]
        own = {"PATH": os.environ["PATH"], "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)), stdout=output, stderr=output, env=own | dict(env), cwd=cwd
            )
        process.log = log
        self._processes.append(process)
        return process
