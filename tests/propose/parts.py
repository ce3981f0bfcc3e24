"""Small solvers, briefs and helpers that the proposer's tests share."""

from contextlib import contextmanager
from threading import Event

import pytest

from rsi.propose.connect import open_proposer
from rsi.propose.proposer import Brief, ProposalFailed
from rsi.settings.proposer import ProposerSettings
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import File, Tree
from tests.scripted_model import MemoryAccount, ScriptedModel

PLAIN = """\
import math


def weight(x):
    if x > 0:
        return x
    return 0


def solve(instance):
    return weight(instance) + math.pi
"""

MARKED = '''\
import math


def urgency(age):
    """How soon to serve a job."""
    # rsi:begin urgency
    return 0
    # rsi:end


def cost(length, slack):
    """The cost of a job; the lowest goes first."""
    # rsi:begin cost
    return length
    # rsi:end


def solve(instance):
    return cost(instance, 1) + urgency(2)
'''


def tree_of(files):
    """A string alone is the text of solve.py."""
    files = {"solve.py": files} if isinstance(files, str) else files
    return Tree({p: File(d.encode() if isinstance(d, str) else d) for p, d in files.items()})


def text_of(tree, path="solve.py"):
    return tree[path].data.decode()


def block(search, replace, path=""):
    return f"{path}\n<<<<<<< SEARCH\n{search}\n=======\n{replace}\n>>>>>>> REPLACE\n"


def brief_of(editable=("*",), python=None, **fields):
    solver = SolverSettings(entry="solve.py:solve", editable=editable, python=python)
    return Brief(
        **{"rules": "Keep gains.", "statements": {"jobs": "Order the jobs."}, "solver": solver}
        | fields
    )


@contextmanager
def scripted(script, **settings):
    """A proposer that talks to a scripted server, and the requests that the server has seen."""
    with ScriptedModel(script) as server:
        settings = ProposerSettings(**server.settings(**{"edits": "blocks"} | settings))
        with open_proposer(settings, MemoryAccount(), [], Event()) as proposer:
            yield proposer, server.requests


def failure_of(call, *arguments):
    with pytest.raises(ProposalFailed) as caught:
        call(*arguments)
    return caught.value
