"""The file of trial rows. A trial that is in it is not played again, so a stopped run resumes."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from git import Repo

from benchmarks.peers.environments import version
from benchmarks.peers.processes import CHECKOUT
from benchmarks.peers.trial import trial
from rsi.store.files import write_atomically


class Book:
    def __init__(self, path, keep=None):
        """`keep` is a folder in which to leave each trial's files, under its problem and row."""
        self._path, self._keep = path, keep
        self.rows = json.loads(path.read_text()) if path.exists() else []

    def find(self, **keys):
        return [row for row in self.rows if keys.items() <= row.items()]

    def forget(self, **keys):
        self.rows = [row for row in self.rows if not keys.items() <= row.items()]

    def play(self, problem, /, **keys):
        """The row with these keys, among which are `tool`, `settings` and `seed`."""
        if not self.find(**keys):
            tool = keys["tool"]
            with tempfile.TemporaryDirectory(prefix="rsi-peers-") as folder:
                figures = trial(problem, tool, keys["settings"], keys["seed"], Path(folder))
                if self._keep:
                    shutil.copytree(folder, self._keep / f"{keys['problem']}-{len(self.rows)}")
            release = Repo(CHECKOUT).head.commit.hexsha[:7] if tool == "rsi" else version(tool)
            self.rows.append(keys | {"version": release} | figures)
            lines = ",\n".join(map(json.dumps, self.rows))
            write_atomically(self._path, f"[\n{lines}\n]\n")
            print(json.dumps(self.rows[-1]), file=sys.stderr)
        return self.find(**keys)[0]
