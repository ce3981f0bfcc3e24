"""Small solvers, briefs and stand-ins that the proposer's tests share."""

from dataclasses import dataclass, field

from rsi.errors import OutOfMoney
from rsi.propose.proposer import Brief
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import File, Tree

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


@dataclass
class Books:
    """An account in memory."""

    cap: float = 100.0
    held: list = field(default_factory=list)
    receipts: dict = field(default_factory=dict)

    def reserve(self, model, request, usd):
        if usd + sum(row[2] for row in self.held) > self.cap:
            raise OutOfMoney("the cap is reached")
        self.held.append((model, request, usd))
        return len(self.held) - 1

    def settle(self, call, receipt):
        self.receipts[call] = receipt
