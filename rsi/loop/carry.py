"""What practice takes from one round into the next."""

from collections import deque

from rsi.loop.catalogue import Catalogue, Offer
from rsi.loop.desk import Desk
from rsi.stats.practice import Practice
from rsi.store.proposals import Proposal
from rsi.trees.tree import Tree

_NOTE = "practice"


def resume_practice(desk: Desk, catalogue: Catalogue) -> tuple[Practice[Tree], deque[Offer]]:
    """Last round's practice, and the unsettled proposals that it does not hold.

    Those lost their evidence to a change of tasks or incumbent, or to an abandoned round.
    """
    incumbent, tasks = catalogue.incumbent, desk.setup.suite.names("practice")
    carried = desk.ledger.database.note(_NOTE)
    if carried and carried["conditions"] == desk.round.conditions:
        practice = Practice.restore(carried["state"], tasks, catalogue.tree)
        if practice.incumbent != incumbent:
            practice.replace(incumbent)
    else:
        practice = Practice(incumbent, tasks)
    strays = [proposal for proposal in _strays(desk, practice) if proposal.round < desk.number]
    return practice, deque(map(catalogue.offer_again, strays))


def carry_practice(
    desk: Desk, catalogue: Catalogue, practice: Practice[Tree], offers: deque[Offer]
) -> None:
    """`offers` are those that this round did not get to."""
    state = practice.save(catalogue.save)
    desk.ledger.database.set_note(_NOTE, {"conditions": desk.round.conditions, "state": state})
    for standing in [*practice.folded, *practice.on_trial]:
        catalogue.note(standing)
    waiting = {offer.was.number for offer in offers if offer.was}
    for proposal in _strays(desk, practice):
        if proposal.number not in waiting:
            desk.ledger.proposals.set_fate(proposal.number, "dropped", proposal.detail)


def _strays(desk: Desk, practice: Practice[Tree]) -> list[Proposal]:
    held: set[str] = set()

    def hold(tree: Tree) -> str:
        held.add(tree.id)
        return tree.id

    practice.save(hold)
    return [proposal for proposal in desk.ledger.proposals.live() if proposal.tree not in held]
