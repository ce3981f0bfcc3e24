"""Where everything in a workspace lives."""

from dataclasses import dataclass
from pathlib import Path

from rsi.errors import UsageError


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls, start: Path) -> "Workspace":
        """The workspace that holds `start`, looking upwards as git does."""
        start = start.resolve()
        if not start.is_dir():
            raise UsageError(f"{start} is not a folder; check the path after -C")
        for folder in (start, *start.parents):
            if cls(folder).settings.exists() or cls(folder).vault.exists():
                return cls(folder)
        raise UsageError(
            f"no rsi.toml in {start} or above it; pick a workspace with -C DIR, "
            "or make one with `rsi init DIR`"
        )

    @property
    def settings(self) -> Path:
        return self.root / "rsi.toml"

    @property
    def rules(self) -> Path:
        return self.root / "RULES.md"

    @property
    def solver(self) -> Path:
        return self.root / "solver"

    @property
    def flags(self) -> Path:
        return self.root / "flags"

    @property
    def lessons(self) -> Path:
        return self.root / "lessons"

    @property
    def record(self) -> Path:
        return self.root / "results" / "generations.json"

    @property
    def private(self) -> Path:
        return self.root / ".rsi"

    @property
    def ledger(self) -> Path:
        return self.private / "ledger.sqlite"

    @property
    def hidden_seed(self) -> Path:
        return self.private / "seed"

    @property
    def ready(self) -> Path:
        return self.private / "READY"

    @property
    def steers(self) -> Path:
        return self.private / "steers"

    @property
    def vault(self) -> Path:
        """Snapshots and locks. It is outside the work tree, where `git clean` never reaches."""
        return self.root / ".git" / "rsi"

    @property
    def snapshot(self) -> Path:
        return self.vault / "ledger.sqlite"

    @property
    def origin(self) -> Path:
        """A link to the file that tasks.py was copied from, which is as secret as the copy."""
        return self.vault / "origin"

    def make_private_folders(self) -> None:
        for folder in (self.private, self.vault):
            folder.mkdir(mode=0o700, exist_ok=True)
        # Holds even if the user rewrites the workspace's own .gitignore.
        (self.private / ".gitignore").write_text("*\n")
