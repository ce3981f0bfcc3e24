"""Someone who does what a page says, with scripted models and a small budget."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import tomlkit

from rsi.store.workspace import Workspace
from tests.docs.pages import RUN
from tests.toy import ONE_SHOT, rsi

RUNS_PER_ROUND = 160

# Options that keep a command short, and out of the system's folders. The page's own come after.
SUPPLIED = {
    ("run",): ["--rounds", "1"],
    ("power",): ["--gain", "50"],
    ("service", "install"): ["--dir", "units"],
}


class Reader:
    def __init__(
        self, serve, proposal="I have no idea.", model=("Hello",), edit=None, manifest=None
    ):
        """`model` is the script of every model but the proposer, and `edit` what $EDITOR does."""
        self.proposer, self.model = serve([proposal]), serve(model)
        self.edit, self.manifest = edit, manifest or {}
        self.home, self.said = Path.cwd(), ""

    def follow(self, page, given=None):
        """`given` holds the user's own files, and the rest of any that the page only begins."""
        given = given or {}
        for name, text in given.items():
            write(name, text)
        for block in page.blocks:
            if block.file:
                write(block.file, block.text + given.get(block.file, ""))
            for line in block.lines:
                if line.runs:
                    self.type(line)

    def type(self, line):
        match line.words:
            case ["cd", folder]:
                os.chdir(folder)
            case ["$EDITOR", name]:
                if self.edit:
                    write(name, Path(name).read_text().replace(*self.edit))
            case ["rsi", *words, ">", name] if len(line.commands) == 1:
                write(name, self.rsi(*words))
            case ["rsi", *words] if len(line.commands) == 1:
                self.said += self.rsi(*words)
            case _:
                self.said += _shell(line)

    def rsi(self, *words):
        at = 2 if words[0] == "-C" else 0
        for command, options in SUPPLIED.items():
            if words[at : (end := at + len(command))] == command:
                words = (*words[:end], *options, *words[end:])
        self._put_in_scripted_models()
        return rsi(*words).stdout

    @property
    def workspaces(self):
        return [Workspace(path.parent) for path in sorted(self.home.glob("**/rsi.toml"))]

    def _put_in_scripted_models(self):
        """Before every command, so that no real model is ever called."""
        for workspace in self.workspaces:
            for copy in (workspace.hidden_seed, workspace.vault / "seed"):
                copy.write_text("the hidden seed of a test")
            settings = tomllib.loads(workspace.settings.read_text())
            settings["proposer"] = self.proposer.settings(**ONE_SHOT)
            settings["budget"] = {"runs_per_round": RUNS_PER_ROUND}
            settings["solver"]["workers"] = 1
            if "model" in settings["solver"]:
                settings["solver"]["model"] = self.model.settings()
            workspace.settings.write_text(tomlkit.dumps(settings))
            for path in workspace.root.glob("experiments/*.toml"):
                scripted = {"models": {"scripted": self.model.settings()}} | self.manifest
                path.write_text(tomlkit.dumps(tomllib.loads(path.read_text()) | scripted))


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def _shell(line):
    for program, *_ in line.commands:
        assert program in RUN, f"list {program} in tests/docs/pages.py"
        assert program != "rsi", "give rsi a line of its own, where it gets the scripted models"
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    return subprocess.check_output(["bash", "-eo", "pipefail", "-c", line.text], text=True)
