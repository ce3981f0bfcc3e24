"""A small workspace whose solver's true quality is written in it, driven as a user would."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import pytest

from rsi.cli.main import main
from rsi.init.create import create
from rsi.init.start import from_own
from rsi.loop.conduct import next_round
from rsi.loop.control import Control

SOLVER = """\
AIM = 0.0


POLISH = 0.0


SPIN = 0


def solve(instance):
    sum(range(SPIN))
    return {"quality": AIM + POLISH}
"""

TASKS = """\
import random

from rsi import Invalid, Task


def generate(seed):
    return {"luck": random.Random(seed).gauss(0, 0.1)}


def grade(instance, answer):
    if not isinstance(answer, dict):
        raise Invalid("the answer is no object")
    noise = random.Random(f"{instance} {answer}").gauss(0, 0.02)
    return 2 + answer["quality"] + instance["luck"] + noise


TASKS = [Task(name="aim", statement="Aim high.", generate=generate, grade=grade)]
"""


def change(old, new, summary="A change"):
    """A model's reply that replaces one line."""
    return f"{summary}\n\nsolve.py\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


ONE_SHOT = {"edits": "blocks", "edit_retries": 0, "distil": False}
BETTER = change("AIM = 0.0", "AIM = 0.3", "Aim higher")
POLISHED = change("POLISH = 0.0", "POLISH = 0.2", "Polish it")
WORSE = change("POLISH = 0.0", "POLISH = -0.3", "Scuff it")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def rsi(*arguments, status=0):
    """A command, run in this process to spare its start-up."""
    out, err, argv = StringIO(), StringIO(), ["rsi", *map(str, arguments)]
    with (
        patch.multiple(sys, argv=argv, stdout=out, __stdout__=out, stderr=err),
        pytest.raises(SystemExit) as ending,
    ):
        main()
    assert ending.value.code == status, err.getvalue()
    return subprocess.CompletedProcess(argv, status, out.getvalue(), err.getvalue())


class Toy:
    def __init__(self, folder, solver=SOLVER, tasks=TASKS):
        source = Path(folder, "source")
        source.mkdir(parents=True)
        (source / "solve.py").write_text(solver)
        (source / "tasks.py").write_text(tasks)
        start = from_own(source / "solve.py", str(source / "tasks.py"), None, None)
        self.workspace = create(Path(folder, "workspace"), start)
        self.root = self.workspace.root
        for copy in (self.workspace.hidden_seed, self.workspace.vault / "seed"):
            copy.write_text("the hidden seed of a test")
        self.tables = {"solver": {"workers": 1}, "budget": {"runs_per_round": 400}}
        self.configure()

    def configure(self, **tables):
        for name, keys in tables.items():
            self.tables[name] = self.tables.get(name, {}) | keys
        self.workspace.settings.write_text(
            "".join(
                f"[{name}]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())
                for name, keys in self.tables.items()
            )
        )

    def use(self, server, **others):
        self.configure(proposer=server.settings(**ONE_SHOT | others))

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "rsi", "-C", self.root, *map(str, arguments)],
            env=os.environ | (env or {}),
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )

    def rsi(self, *arguments, status=0, env=None):
        """With `env`, even an empty one, the command gets a process of its own."""
        if env is None:
            return rsi("-C", self.root, *arguments, status=status)
        process = self.start(*arguments, env=env)
        out, err = process.communicate(timeout=240)
        assert process.returncode == status, err
        assert "Traceback" not in err
        return subprocess.CompletedProcess(arguments, status, out, err)

    def play(self):
        return next_round(self.workspace, Control())

    def json(self, *arguments):
        return json.loads(self.rsi(*arguments, "--json").stdout)

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        command = ["git", "-C", self.root, *identity, *arguments]
        return subprocess.check_output(command, text=True).strip()

    def edit(self, name, old, new):
        path = self.root / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def rows(self, sql, *values):
        with closing(sqlite3.connect(self.workspace.ledger)) as ledger, ledger:
            return ledger.execute(sql, values).fetchall()

    def count(self, table, where="1"):
        return self.rows(f"SELECT count(*) FROM {table} WHERE {where}")[0][0]

    @property
    def record(self):
        return json.loads(self.workspace.record.read_text())

    @property
    def outcomes(self):
        return [round["outcome"] for round in self.record["rounds"]]

    @property
    def tags(self):
        return self.git("tag", "--sort=version:refname").split()
