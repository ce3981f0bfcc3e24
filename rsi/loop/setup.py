"""What is in force in a workspace: its settings and its tasks."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from rsi.settings.file import Settings, read_settings
from rsi.stats.rule import Rule
from rsi.store.flags import Flag
from rsi.store.workspace import Workspace
from rsi.tasks.suite import Suite, load_suite


@dataclass(frozen=True)
class Setup:
    workspace: Workspace
    settings: Settings
    suite: Suite

    @classmethod
    def load(cls, workspace: Workspace) -> "Setup":
        settings = read_settings(workspace.settings)
        return cls(workspace, settings, load_suite(settings.tasks.suite, workspace.root))

    @property
    def conditions(self) -> str:
        """Scores are comparable only while this stays the same."""
        limits = self.settings.solver.model_dump_json(
            exclude={"editable", "workers"}, exclude_defaults=True
        )
        return hashlib.sha256(f"{self.suite.fingerprint} {limits}".encode()).hexdigest()[:16]

    @property
    def private(self) -> list[Path]:
        """What no solver or proposer may read, the workspace first."""
        origin = self.workspace.origin
        copies = [origin.readlink()] if origin.is_symlink() else []
        record = [self.workspace.private, self.workspace.vault]
        return [self.workspace.root, *record, *self.suite.sources, *filter(Path.exists, copies)]

    def rule(self, flags: list[Flag]) -> Rule:
        rule = self.settings.gate.as_rule()
        return replace(rule, second_look=False) if Flag.NO_SECOND_LOOK in flags else rule
