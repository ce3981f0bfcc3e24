"""What every kind of proposer does alike in naming and repairing a draft."""

from dataclasses import dataclass, replace

from rsi.propose.bounds import same_code
from rsi.propose.proposer import Draft, ProposalFailed
from rsi.text import one_line
from rsi.trees.tree import Tree

REASONING_CHARS = 8_000


@dataclass(frozen=True)
class Crash:
    summary: str
    error: str


def repaired(parent: Tree, draft: Draft, mended: Draft) -> Draft:
    """The first idea keeps its name, unless the repair merely took it back."""
    if same_code(parent, mended.tree):
        raise ProposalFailed("no-change", "the repair undid the change")
    reasoning = f"{draft.reasoning}\n\n{mended.reasoning}".strip()
    return replace(mended, summary=draft.summary, reasoning=reasoning)


def default_summary(parent: Tree, tree: Tree) -> str:
    return one_line("Change " + ", ".join(tree.changes_since(parent)))
