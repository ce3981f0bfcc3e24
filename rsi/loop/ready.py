"""ready_guard: the one door from practice to hidden runs."""

from dataclasses import dataclass

from rsi.loop.desk import Desk
from rsi.loop.scorer import Scorer
from rsi.loop.smoke import Suspect, new_failures
from rsi.propose.bounds import has_own_python, out_of_bounds
from rsi.stats.readiness import Readiness
from rsi.store.files import write_atomically
from rsi.text import one_line
from rsi.trees.tree import Tree


@dataclass(frozen=True)
class Refusal:
    reason: str
    mendable: bool = False  # more practice or another proposal may yet make the line ready


def ready_guard(desk: Desk, scorer: Scorer, line: Tree, readiness: Readiness) -> Refusal | None:
    """Create READY, which names exactly this tree, or say why not."""
    desk.setup.workspace.ready.unlink(missing_ok=True)
    if not readiness.ready:
        return Refusal(readiness.reason, mendable=True)
    incumbent = desk.ledger.trees.load(desk.incumbent.tree)
    flaw = (
        _not_new(desk, line)
        or _trespass(desk, line, incumbent)
        or _fails_in_practice(desk, scorer, line, incumbent)
    )
    if flaw:
        return Refusal(f"the working line {flaw}")
    if desk.ledger.rounds.odds(desk.number, line.id) is None:
        return Refusal("the working line has no odds on file", mendable=True)
    write_atomically(desk.setup.workspace.ready, f"{line.id}\n")
    return None


def _not_new(desk: Desk, line: Tree) -> str | None:
    if line.id == desk.incumbent.tree:
        return f"is the same as {desk.incumbent.tag}"
    round = desk.ledger.rounds.rolled_back(line.id, desk.incumbent.tag, desk.round.conditions)
    return f"was rolled back in round {round}" if round else None


def _trespass(desk: Desk, line: Tree, incumbent: Tree) -> str | None:
    if desk.round.kind == "submit":
        return None  # the bounds are the user's own, and are there for the proposer
    solver = desk.setup.settings.solver
    why = out_of_bounds(incumbent, line, solver.editable, own_python=has_own_python(solver))
    return why and f"is out of bounds: {why}"


def _fails_in_practice(desk: Desk, scorer: Scorer, line: Tree, incumbent: Tree) -> str | None:
    suspect = Suspect.on_fresh_instances(line, incumbent, desk.setup.suite.names("practice"))
    failure = new_failures(scorer, [suspect]).get(line)
    return f"fails in practice: {one_line(failure.error)}" if failure else None
