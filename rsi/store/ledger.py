"""The truth about a workspace. Everything else that rsi shows or writes derives from it."""

from collections.abc import Iterable
from itertools import chain
from typing import Self

from rsi.errors import RsiError, UsageError
from rsi.store.calls import Calls
from rsi.store.database import Database
from rsi.store.generations import Generations
from rsi.store.proposals import Proposal, Proposals
from rsi.store.record import CostUnit, Generation, Record, Round, number_of
from rsi.store.rounds import Rounds
from rsi.store.runs import Runs
from rsi.store.transcripts import Transcripts
from rsi.store.trees import Trees
from rsi.store.workspace import Workspace


class Ledger:
    """Readers never wait. A writer must hold the workspace's lock."""

    def __init__(self, workspace: Workspace, *, writable: bool = False) -> None:
        require_ledger(workspace)
        self.database = Database(workspace.ledger, writable=writable)
        self.calls = Calls(self.database)
        self.generations = Generations(self.database)
        self.proposals = Proposals(self.database)
        self.rounds = Rounds(self.database)
        self.runs = Runs(self.database)
        self.transcripts = Transcripts(self.database)
        self.trees = Trees(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def record(self, last_rounds: int = -1) -> Record:
        """With `last_rounds`, only those rounds, and the generations from the first one's on."""
        with self.database.transaction():
            rounds = self.rounds.ended(last_rounds)
            first = number_of(rounds[0].incumbent) if len(rounds) == last_rounds else 0
            return self._record(rounds, first)

    def outline(self) -> Record:
        """The whole record in half the memory, for it has only the rounds' outlines."""
        with self.database.transaction():
            return self._record(self.rounds.outlines(), first=0)

    def _record(self, rounds: Iterable[Round], first: int) -> Record:
        generations = list(self.generations.measured(first))
        incumbent = generations[-1]
        totals = [rescore for rescore in incumbent.rescores if rescore.against == "v0"]
        return Record(
            incumbent=incumbent.tag,
            total=totals[-1] if totals and incumbent.parent else None,
            usd=self.calls.usd_since(),
            cost_unit=self._cost_unit(generations),
            resolution=self.database.note("resolution"),
            generations=tuple(generations),
            rounds=tuple(rounds),
        )

    def proposals_behind(self, round: Round) -> list[Proposal]:
        """Those that its candidate was made of, which may come from earlier rounds."""
        numbers = round.candidate.proposals if round.candidate else ()
        return [self.proposals.get(number) for number in numbers]

    def _cost_unit(self, latest: list[Generation]) -> CostUnit:
        """That of the newest generation whose cost is known, which may come before these."""
        earlier = (
            each
            for number in reversed(range(latest[0].number))
            for each in self.generations.measured(number, number)
        )
        measured = (g for g in chain(reversed(latest), earlier) if g.cost_per_task is not None)
        return next((each.cost_unit for each in measured), "cpu_s")


def require_ledger(workspace: Workspace) -> None:
    if workspace.ledger.exists() and workspace.hidden_seed.exists():
        return
    if workspace.snapshot.exists():
        raise RsiError(
            f"{workspace.private} has lost its ledger or seed; `rsi restore` brings them back"
        )
    if (workspace.root / ".git").exists() or workspace.record.exists():
        raise RsiError(
            f"{workspace.root} has no ledger; copy .rsi/ from the original workspace, "
            "or start a new one with `rsi init DIR --solver solver --tasks FILE`"
        )
    raise UsageError(f"{workspace.root} is not a workspace yet; run `rsi init {workspace.root}`")
