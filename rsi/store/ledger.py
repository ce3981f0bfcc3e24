"""The truth about a workspace. Everything else that rsi shows or writes derives from it."""

from typing import Self

from rsi.errors import RsiError, UsageError
from rsi.store.calls import Calls
from rsi.store.database import Database
from rsi.store.generations import Generations
from rsi.store.proposals import Proposal, Proposals
from rsi.store.record import Record, Round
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
        with self.database.transaction():
            generations = self.generations.measured()
            rounds = self.rounds.ended(most=last_rounds)
            usd = self.calls.usd_since()
            resolution = self.database.note("resolution")
        incumbent = generations[-1]
        totals = [rescore for rescore in incumbent.rescores if rescore.against == "v0"]
        measured = [each for each in generations if each.cost_per_task is not None]
        return Record(
            incumbent=incumbent.tag,
            total=totals[-1] if totals and incumbent.parent else None,
            usd=usd,
            cost_unit=measured[-1].cost_unit if measured else "cpu_s",
            resolution=resolution,
            generations=tuple(generations),
            rounds=tuple(rounds),
        )

    def proposals_behind(self, round: Round) -> list[Proposal]:
        """Those that its candidate was made of, which may come from earlier rounds."""
        numbers = round.candidate.proposals if round.candidate else ()
        return [self.proposals.get(number) for number in numbers]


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
