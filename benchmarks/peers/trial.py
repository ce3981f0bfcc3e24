"""One tool on one problem, from an empty folder to a row of figures."""

from itertools import pairwise

from benchmarks.peers.model import Proposer
from benchmarks.peers.tools import TOOLS, Job
from tests.scripted_model import ScriptedModel


def trial(problem, tool, settings, seed, folder):
    proposer = Proposer(problem.changes(seed))
    (folder / "solve.py").write_text(problem.start)
    with ScriptedModel(proposer) as server:
        result = TOOLS[tool](Job(problem, seed, server.url, folder), **settings)
    return tally(problem, result) | {"proposals": proposer.proposals}


def tally(problem, result):
    """A keep is false if it is truly no better than the one before, where that can be known."""
    steps = pairwise(map(problem.true_gain, result.kept))
    return {
        "true": round(problem.true_gain(result.kept[-1]), 4),
        "claimed": round(result.claimed, 4),
        "keeps": len(result.kept) - 1,
        "false_keeps": sum(after <= before for before, after in steps) if problem.exact else None,
        "runs": result.runs,
        "cpu_s": round(result.usage.cpu_s, 2),
        "memory_mb": round(result.usage.memory_mb),
    }
