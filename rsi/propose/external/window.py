"""Where a program's calls of $RSI_TOOL are answered, and written down."""

from rsi.propose.agent.bench import Bench
from rsi.propose.agent.tools import Toolbox
from rsi.propose.external.copy import as_sent
from rsi.propose.external.launch import Launch
from rsi.propose.prompts import render
from rsi.propose.proposer import ProposalFailed, Step
from rsi.trees.tree import BadTree, File

MOST_CALLS = 500


class Window:
    def __init__(self, launch: Launch, bench: Bench | None) -> None:
        self._launch, self._bench = launch, bench
        self._toolbox = Toolbox(bench.tools() if bench else ())
        self.steps: list[Step] = []

    def answer(self, tool: str, arguments: str, files: dict[str, File]) -> tuple[str, bool]:
        if not self._bench or len(self.steps) >= MOST_CALLS:
            return "no more tool calls are on offer; finish without them", False
        if tool in ("", "help", "-h", "--help"):
            return render("tool_help", tools=self._toolbox.specs), True
        copy, masked = self._bench.copy, self._launch.masked
        try:
            tree = as_sent(files, copy.base)
            self._launch.refuse_leaks(copy.base, tree)  # what it prints in a run would be stored
        except (BadTree, ProposalFailed) as fault:
            return str(fault), False
        copy.tree = tree
        self.steps.append(step := self._toolbox.call(masked(tool), masked(arguments)))
        return step.result, step.status in ("ok", "final")
