"""The proposer that is any program: it edits a copy of the solver, with the brief on stdin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event

from rsi.errors import UsageError
from rsi.models.call import Account, Receipt, Usage
from rsi.models.prices import Price
from rsi.propose.agent.bench import Bench
from rsi.propose.agent.files import Copy
from rsi.propose.bounds import require_change
from rsi.propose.drafts import REASONING_CHARS, Crash, default_summary, repaired
from rsi.propose.external.copy import copy_of, read_back
from rsi.propose.external.hatch import with_tools
from rsi.propose.external.launch import Launch
from rsi.propose.external.presets import STATE, Preset, Statement
from rsi.propose.external.window import Window
from rsi.propose.opening import opening
from rsi.propose.prompts import clip
from rsi.propose.proposer import Brief, Draft, Forecast, ProposalFailed
from rsi.propose.regions import editable_text_paths
from rsi.propose.replies import SUMMARY
from rsi.runs.agent import AgentExit, run_agent
from rsi.settings.proposer import ProposerSettings
from rsi.text import one_line, printable
from rsi.trees.tree import BadTree, Tree

LONGEST_ARGUMENT = 30_000  # characters; Linux takes 128 KB in one
MOST_FILES_NAMED = 50
MOST_LOG_BYTES = 64 << 20


@dataclass(frozen=True)
class _Start:
    words: Sequence[str]
    stdin: str = ""
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Command:
    settings: ProposerSettings
    launch: Launch
    account: Account
    stop: Event
    preset: Preset | None = None
    price: Price | None = None  # for an agent that reports tokens only

    @property
    def name(self) -> str:
        return self.launch.code.name

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        return self._edit(parent, brief, None, None)

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        mended = self._edit(draft.tree, brief, Crash(draft.summary, error), draft.odds)
        return repaired(parent, draft, mended)

    def probe(self) -> str:
        """Shows that the program is within reach when confined. Running it could cost money."""
        words = ["/bin/sh", "-c", 'exec 3<"$0"', str(self.launch.code)]
        with copy_of(Tree({})) as folder:
            ending = self._run(_Start(words), folder, self.stop)
        if ending.status:
            raise UsageError(
                f"the [proposer] command cannot be read when confined ({_tail(ending.output)}); "
                "install it outside the workspace"
            )
        return f"{self.name} is installed and readable when confined; it was not run"

    def _edit(self, base: Tree, brief: Brief, crash: Crash | None, odds: Forecast | None) -> Draft:
        if self.preset and not self.preset.tools:
            brief = replace(brief, lab=None)
        bench = Bench(Copy(base, base, brief.solver), brief.lab, odds) if brief.lab else None
        window = Window(self.launch, bench)
        try:
            with copy_of(base) as folder:
                said = self._charged_run(folder, base, brief, crash, window)
                tree = self._read_back(folder, base)
            self.launch.refuse_leaks(base, tree)
            require_change(base, tree, brief.solver)
        except ProposalFailed as failure:
            failure.steps = tuple(window.steps)
            raise
        lines = said.strip().split("\n")
        headed = [found["line"] for line in lines if (found := SUMMARY.fullmatch(line))]
        last = [] if self.preset else lines  # a preset's agent ends with words of its own
        summary = (bench and bench.summary) or one_line((headed or last or [""])[-1])
        return Draft(
            tree,
            summary or default_summary(base, tree),
            clip(said.strip(), REASONING_CHARS),
            odds=bench.odds if bench else None,
            steps=tuple(window.steps),
            method=("tools",) if window.steps else (),
        )

    def _charged_run(
        self, folder: Path, base: Tree, brief: Brief, crash: Crash | None, window: Window
    ) -> str:
        """What the program said. Its whole allowance is booked, unless it says what it spent."""
        chars = self.settings.prompt_chars
        if self.preset and not self.preset.stdin:
            chars = min(chars, LONGEST_ARGUMENT)
        opened = opening(base, brief, "command", crash, (), chars)
        text = f"{opened.standing}\n\n{opened.situation}\n"
        files = editable_text_paths(base, brief.solver.editable)[:MOST_FILES_NAMED]
        start = self._start(text, folder, files)
        usd = self.settings.usd_per_proposal if self.preset else self.settings.usd_per_call
        call = self.account.reserve(self.name, self.launch.masked(text), usd)
        try:
            run = partial(self._run_with_tool, start, folder)
            ending = with_tools(run, window.answer, folder, folder.parent, self.stop)
        except UsageError as error:
            if not window.steps:  # it never started, so it spent nothing
                self.account.settle(call, Receipt("", 0, 0, error=self.launch.masked(str(error))))
            raise
        output = self.launch.masked(ending.output)
        stated = self.preset.read(output, _log(folder)) if self.preset else Statement()
        failure = self._failure(ending, stated.error, output)
        # The log of an agent that was killed lacks the call that was under way.
        if (cost := self._cost(stated)) is not None:
            usd = max(cost, usd) if ending.timed_out else cost
        error_line = str(failure) if failure else None
        usage = stated.usage or Usage()
        self.account.settle(call, Receipt(output, usd, ending.seconds, usage, error_line))
        if failure:
            raise failure
        return self.launch.masked(stated.said) or output

    def _start(self, brief: str, folder: Path, files: Sequence[str]) -> _Start:
        if not (preset := self.preset):
            return _Start(self.launch.words, brief)
        (folder / STATE).mkdir(exist_ok=True)
        values = {
            "usd": f"{self.settings.usd_per_proposal:g}",
            "model": self.settings.model,
            "state": folder / STATE,
            "brief": clip(printable(brief), LONGEST_ARGUMENT),
        }
        words = list(self.launch.words)
        for word in preset.arguments.split():
            words += files if word == "{files}" else [word.format_map(values)]
        env = {name: value.format_map(values) for name, value in preset.env.items()}
        return _Start(words, brief if preset.stdin else "", env)

    def _cost(self, stated: Statement) -> float | None:
        return self.price(stated.usage) if self.price and stated.usage else stated.usd

    def _failure(self, ending: AgentExit, error: str, output: str) -> ProposalFailed | None:
        tail = _tail(error or output)
        if ending.timed_out:
            limit = f"[proposer] timeout_s = {self.settings.timeout_s:g}"
            return ProposalFailed("timeout", f"{self.name} ran past {limit}: {tail}")
        if ending.status:
            return ProposalFailed("exit", f"{self.name} ended with status {ending.status}: {tail}")
        return ProposalFailed("exit", f"{self.name} reported an error: {tail}") if error else None

    def _run_with_tool(self, start: _Start, folder: Path, tool: Path, stop: Event) -> AgentExit:
        return self._run(replace(start, env={**start.env, "RSI_TOOL": str(tool)}), folder, stop)

    def _run(self, start: _Start, folder: Path, stop: Event) -> AgentExit:
        return run_agent(
            start.words,
            folder,
            start.stdin,
            env={**self.launch.env, **start.env},
            private=self.launch.private,
            timeout_s=self.settings.timeout_s,
            stop=stop,
        )

    def _read_back(self, folder: Path, base: Tree) -> Tree:
        try:
            return read_back(folder, base)
        except (BadTree, PermissionError, FileNotFoundError, RecursionError) as error:
            why = one_line(self.launch.masked(str(error)), 300)
            raise ProposalFailed("out-of-bounds", why) from error


def _tail(output: str) -> str:
    return one_line(output.strip()[-300:], 600) or "it printed nothing"


def _log(folder: Path) -> str:
    """The agent has ended, but it may have left a link to something private in the log's place."""
    path = folder.resolve() / STATE / "log"
    try:
        plain = path.resolve() == path and path.is_file() and path.stat().st_size < MOST_LOG_BYTES
        return path.read_text(encoding="utf-8", errors="replace") if plain else ""
    except (OSError, RuntimeError):
        return ""
