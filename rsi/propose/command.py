"""The proposer that is any program: it edits a copy of the solver, with the brief on stdin."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from rsi.errors import UsageError
from rsi.models.call import Account, Receipt
from rsi.propose.bounds import require_change
from rsi.propose.drafts import Crash, default_summary, repaired
from rsi.propose.launch import Launch
from rsi.propose.prompts import clip, render, shortened
from rsi.propose.proposer import Brief, Draft, ProposalFailed
from rsi.propose.regions import regions_of
from rsi.propose.replies import SUMMARY
from rsi.runs.agent import AgentExit, run_agent
from rsi.settings.proposer import ProposerSettings
from rsi.text import one_line
from rsi.trees.tree import BadTree, Tree

LEAVINGS = re.compile(
    r"\.aider.*|\.(claude|codex|cache)|node_modules|nohup\.out|.*(~|\.(bak|orig|rej|pyc|swp))"
)
"""What agents and editors leave behind. It is dropped, unless the solver had it already."""

SHORTEST_KEY = 12  # a shorter value, such as a model's name, may be in code by right


@dataclass(frozen=True)
class Command:
    settings: ProposerSettings
    launch: Launch
    account: Account
    stop: Event

    @property
    def name(self) -> str:
        return self.launch.code.name

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        return self._edit(parent, brief, None)

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        crash = Crash(draft.summary, clip(error, self.settings.prompt_chars // 12))
        return repaired(parent, draft, self._edit(draft.tree, brief, crash))

    def probe(self) -> str:
        """Shows that the program is within reach when confined. Running it could cost money."""
        with _copy_of(Tree({})) as folder:
            ending = self._run(["/bin/sh", "-c", 'exec 3<"$0"', str(self.launch.code)], folder, "")
        if ending.status:
            raise UsageError(
                f"the [proposer] command cannot be read when confined ({_tail(ending.output)}); "
                "install it outside the workspace"
            )
        return f"{self.name} is installed and readable when confined; it was not run"

    def _edit(self, base: Tree, brief: Brief, crash: Crash | None) -> Draft:
        brief = shortened(brief, self.settings.prompt_chars)
        marked = bool(regions_of(base, brief.solver.editable))
        standing = render("standing", brief=brief, form="command", marked=marked)
        situation = render("situation", brief=brief, listing=None, crash=crash)
        with _copy_of(base) as folder:
            output = self._charged_run(folder, f"{standing}\n\n{situation}\n")
            tree = _read_back(folder, base, self.launch)
        self._refuse_leaks(base, tree)
        require_change(base, tree, brief.solver)
        summary = _summary(output) or default_summary(base, tree)
        return Draft(tree, summary, clip(output.strip(), 8_000))

    def _charged_run(self, folder: Path, stdin: str) -> str:
        allowance = self.settings.usd_per_call
        call = self.account.reserve(self.name, self.launch.masked(stdin), allowance)
        try:
            ending = self._run(self.launch.words, folder, stdin)
        except UsageError as error:  # it never started, so it spent nothing
            self.account.settle(call, Receipt("", 0.0, 0.0, error=self.launch.masked(str(error))))
            raise
        output = self.launch.masked(ending.output)
        failure = self._failure(ending, output)
        error_line = str(failure) if failure else None
        self.account.settle(call, Receipt(output, allowance, ending.seconds, error=error_line))
        if failure:
            raise failure
        return output

    def _failure(self, ending: AgentExit, output: str) -> ProposalFailed | None:
        tail = _tail(output)
        if ending.timed_out:
            limit = f"[proposer] timeout_s = {self.settings.timeout_s:g}"
            return ProposalFailed("timeout", f"{self.name} ran past {limit}: {tail}")
        if ending.status:
            return ProposalFailed("exit", f"{self.name} ended with status {ending.status}: {tail}")
        return None

    def _run(self, words: Sequence[str], folder: Path, stdin: str) -> AgentExit:
        return run_agent(
            words,
            folder,
            stdin,
            env=self.launch.env,
            private=self.launch.private,
            timeout_s=self.settings.timeout_s,
            stop=self.stop,
        )

    def _refuse_leaks(self, base: Tree, tree: Tree) -> None:
        """A draft goes into git and later prompts, so a key in one would spread."""
        keys = {os.fsencode(v): n for v, n in self.launch.secrets.items() if len(v) >= SHORTEST_KEY}
        for path, file in tree.changes_since(base).items():
            before = base[path].data if path in base else b""
            for key, name in keys.items():
                if file and key in file.data + path.encode() and key not in before:
                    where = self.launch.masked(path)
                    raise ProposalFailed("leak", f"{where} holds the value of {name}")


@contextmanager
def _copy_of(tree: Tree) -> Iterator[Path]:
    with TemporaryDirectory(prefix="rsi-proposal-", ignore_cleanup_errors=True) as name:
        folder = Path(name, "solver")
        folder.mkdir()
        tree.write(folder)
        yield folder


def _read_back(folder: Path, base: Tree, launch: Launch) -> Tree:
    try:
        _sweep(folder, base)
        return Tree.read(folder)
    except (BadTree, PermissionError, FileNotFoundError, RecursionError) as error:
        raise ProposalFailed("out-of-bounds", one_line(launch.masked(str(error)), 300)) from error


def _sweep(folder: Path, base: Tree) -> None:
    known = {folder / part for path in base for part in (Path(path), *Path(path).parents)}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if path in known or not LEAVINGS.fullmatch(path.name):
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def _summary(output: str) -> str:
    """The last line headed `Summary:`, or else the last line of all."""
    lines = output.strip().split("\n")
    headed = [found["line"] for line in lines if (found := SUMMARY.fullmatch(line))]
    return one_line((headed or lines)[-1])


def _tail(output: str) -> str:
    return one_line(output.strip()[-300:], 600) or "it printed nothing"
