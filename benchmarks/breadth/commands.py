"""Every command in turn, in one workspace, as its owner would type them."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from benchmarks.breadth.workspaces import age, write_sources
from rsi.store.workspace import Workspace
from tests.scripted_model import ScriptedModel
from tests.toy import BETTER, ONE_SHOT, change

WORSE = [change("POLISH = 0.0", f"POLISH = -0.{n}", f"Scuff it by {n}") for n in range(1, 9)]
FINISHED = change("FINISH = 0.0", "FINISH = 0.3", "Finish it")
IDLE = [f"Add a helper\n\nextra_{n}.py\n```python\nSPARE = {n}\n```\n" for n in range(20)]
REPEATS = 3  # of a command that only reads
DAEMON_IDLES = "The next round is at"
DAEMON_HAS_PLAYED = rf"Round \d.*{DAEMON_IDLES}"


@dataclass(frozen=True)
class Figures:
    cpu_s: float
    wall_s: float
    mb: float
    status: int
    runs: int = 0
    keeps: int = 0
    page_mb: float = 0
    said: str = ""


def measure(command, folder, stop_at=""):
    output = folder / "output.txt"
    meter = [sys.executable, "-S", Path(__file__).with_name("meter.py"), output, stop_at]
    figures = json.loads(subprocess.check_output([*meter, *map(str, command)], cwd=folder))
    return figures | {"said": output.read_text().strip().rpartition("\n")[2][:200]}


class Tour:
    """`folder` keeps the aged workspace for later tours, each of which works on a copy."""

    def __init__(self, shape, folder, wanted):
        self._shape, self._folder, self._wanted = shape, folder, wanted
        self._workspace = Workspace(folder / "work")
        self._replies = []

    def __iter__(self):
        """The name and figures of each command that is wanted."""
        with ScriptedModel(self._reply) as server:
            for name, arguments, *options in self._steps(server):
                if self._wants(name):
                    yield name, self._rsi(arguments, *options)

    def _wants(self, name):
        return re.search(self._wanted, name) and re.search(self._shape.commands, name)

    def _steps(self, server):
        options = write_sources(self._shape, self._folder / "source")
        if self._shape.examples:
            shutil.rmtree(self._workspace.root, ignore_errors=True)
            as_json = [*options[:-1], options[-1].with_suffix(".jsonl")]
            yield "init, from JSON Lines", ["init", self._workspace.root, *as_json]
        shutil.rmtree(self._workspace.root, ignore_errors=True)
        yield "init", ["init", self._workspace.root, *options]
        self._prepare(options)
        self._configure(proposer=server.settings(**ONE_SHOT))
        yield "check", ["check"]
        yield from self._rounds(server)
        for words in ("--help", "status", "log -n 10", "log", "show", "digest"):
            yield words, words.split(), REPEATS
        for words in ("report", "pause", "resume", "flag NO_KEEP off", "steer Look"):
            yield words.split()[0], words.split()
        yield "service install", ["service", "install", "--user", "--dir", self._folder / "units"]
        yield "compare", ["compare", "v0", "HEAD"]
        yield "compare, noise", ["compare", "HEAD", "HEAD"]
        yield "rescore", ["rescore"]
        yield "power", ["power"]
        yield from self._files()
        yield from self._experiment()
        yield "revert", ["revert", "v0"]
        if self._wants("restore"):
            shutil.rmtree(self._workspace.private)
        yield "restore", ["restore"]

    def _rounds(self, server):
        self._replies = [BETTER, *WORSE[:3]]
        yield "run, with a keep", ["run"]
        self._replies = [*WORSE[3:7], *IDLE]
        yield "run, without", ["run"]
        self._configure(proposer=server.settings(**ONE_SHOT | {"edits": "functions"}))
        yield "run, by functions", ["run"]
        self._configure(proposer=server.settings(**ONE_SHOT))
        solver = self._workspace.solver / "solve.py"
        if self._wants("submit"):
            solver.write_text(solver.read_text().replace("OWN = 0.0", "OWN = 0.3"))
        yield "submit", ["submit"]
        yield "daemon, to idle", ["daemon"], 1, DAEMON_IDLES
        self._replies = [FINISHED]
        self._configure(schedule={"continuous": True, "rest_s": 3600})
        yield "daemon, a keep and its report", ["daemon"], 1, DAEMON_HAS_PLAYED

    def _files(self):
        source = self._folder / "source"
        some, graded = ("some.csv", "all.csv") if self._shape.examples else ["some.jsonl"] * 2
        task = [] if self._shape.examples else ["--task", "task-0"]
        yield "solve", ["solve", source / some, *task]
        yield "grade", ["grade", source / graded, source / "answers.jsonl", *task]

    def _experiment(self):
        yield "experiment new", ["experiment", "new", "better"]
        if (path := self._workspace.root / "experiments" / "better.toml").exists():
            manifest = tomlkit.parse(path.read_text().replace("TODO: ", ""))
            manifest.update(smallest_effect=0.05, cluster="instance")
            manifest["arms"]["after"]["generation"] = "HEAD"
            manifest["expected"].update(effect=0.3, pair_sd=0.2)
            for stage, instances in (("pilot", 4), ("full", 8)):
                manifest[stage]["instances"] = max(instances // self._shape.tasks, 1)
            manifest["full"]["instances"] = max(manifest["full"]["instances"], 2)
            path.write_text(tomlkit.dumps(manifest))
        for step in ("freeze", "run", "show"):
            yield f"experiment {step}", ["experiment", step, "better"]

    def _prepare(self, options):
        aged, root = self._folder / "aged", self._workspace.root
        if not aged.exists():
            if not root.exists():
                self._rsi(["init", root, *options])
            age(root, self._shape)
            root.rename(aged)
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(aged, root, symlinks=True)

    def _configure(self, **tables):
        settings = tomlkit.parse(self._workspace.settings.read_text())
        settings.update(tables, budget={"usd_total": 100_000})
        self._workspace.settings.write_text(tomlkit.dumps(settings))

    def _reply(self, seen):
        """`rsi check` asks first, and once the replies are used up a round soon gives up."""
        return self._replies.pop(0) if self._replies else "ready"

    def _rsi(self, arguments, repeats=1, stop_at=""):
        place = [] if arguments[0] == "init" else ["-C", self._workspace.root]
        command, before = [sys.executable, "-m", "rsi", *place, *arguments], self._counts()
        tries = [measure(command, self._folder, stop_at) for _ in range(repeats)]
        median = sorted(tries, key=lambda figures: figures["cpu_s"])[repeats // 2]
        added = {key: self._counts()[key] - count for key, count in before.items()}
        if arguments == ["report"] and not median["status"]:
            added["page_mb"] = Path(median["said"]).stat().st_size / 1e6
        return Figures(**median, **added)

    def _counts(self):
        if not self._workspace.ledger.exists():
            return {}
        with closing(sqlite3.connect(self._workspace.ledger)) as ledger:
            return {
                key: ledger.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()[0]
                for key, table in (("runs", "runs"), ("keeps", "generations"))
            }
