"""What is in force in a workspace: its settings and its tasks."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rsi.loop.sampling import within_budget
from rsi.settings.cluster import MEMBER
from rsi.settings.file import Settings, read_settings
from rsi.settings.solver import SolverSettings
from rsi.stats.rule import Rule
from rsi.store.flags import Flag
from rsi.store.workspace import Workspace
from rsi.tasks.suite import Suite, load_suite

_BATCH_SHARE = 1 / 50  # of a round's runs, the most that filling the workers may waste at the gate
_ACCESS = {"api_key_env", "timeout_s"}
_NO_BEARING: dict[str, Any] = {
    "editable": True,
    "workers": True,
    "model": _ACCESS,
    "other_models": {"__all__": _ACCESS},
}
"""The settings under [solver] that can change no score and no cost."""


@dataclass(frozen=True)
class Setup:
    workspace: Workspace
    settings: Settings
    suite: Suite

    @classmethod
    def load(cls, workspace: Workspace) -> "Setup":
        settings = read_settings(workspace.settings)
        suite = load_suite(settings.tasks, workspace.root)
        return cls(workspace, settings, within_budget(suite, settings))

    @property
    def launch(self) -> SolverSettings:
        """How a run starts: as [solver] says, unless an evaluator shares the solver's process."""
        return self.settings.solver.model_copy(update=self.suite.launch)

    @property
    def conditions(self) -> str:
        """Scores are comparable only while this stays the same."""
        limits = self.settings.solver.model_dump_json(exclude=_NO_BEARING, exclude_defaults=True)
        limits += " on a cluster" if self.settings.cluster.scheduler else ""
        return hashlib.sha256(f"{self.suite.fingerprint} {limits}".encode()).hexdigest()[:16]

    @property
    def private(self) -> list[Path]:
        """What no solver or proposer may read, the workspace first."""
        origin = self.workspace.origin
        copies = [origin.readlink()] if origin.is_symlink() else []
        keys = [Path(folder)] if (folder := os.environ.get("CREDENTIALS_DIRECTORY")) else []
        keys += [self.settings.cluster.certificates / MEMBER]
        record = [self.workspace.private, self.workspace.vault]
        others = [*self.suite.sources, *filter(Path.exists, copies + keys)]
        return [self.workspace.root, *record, *others]

    def rule(self, flags: list[Flag], workers: int | None = None) -> Rule:
        """Unless a batch is set, it has a candidate's run and its partner's for every worker."""
        gate, rule = self.settings.gate, self.settings.gate.as_rule()
        if "batch" not in gate.model_fields_set:
            pairs = (workers or self.settings.solver.workers_here) // 2
            most = int(_BATCH_SHARE * self.settings.budget.runs_per_round)
            rule = replace(rule, batch=max(1, min(pairs, most)))
        return replace(rule, second_look=False) if Flag.NO_SECOND_LOOK in flags else rule
