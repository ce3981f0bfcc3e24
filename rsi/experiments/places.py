"""Where an experiment's manifest lives, and how to find what was frozen under its name."""

from pathlib import Path

from rsi.errors import UsageError
from rsi.experiments.manifest import NAME_RULE, is_name
from rsi.store.experiment_record import Version
from rsi.store.experiments import Experiments
from rsi.store.workspace import Workspace


def name_of(argument: str) -> str:
    """The path of a manifest will do, since that is what a shell completes."""
    name = Path(argument).stem if argument.endswith(".toml") else argument
    if not is_name(name):
        raise UsageError(f"{argument!r} cannot name an experiment; {NAME_RULE}")
    return name


def manifest_path(workspace: Workspace, name: str) -> Path:
    return workspace.root / "experiments" / f"{name}.toml"


def frozen_versions(experiments: Experiments, name: str) -> list[Version]:
    if versions := experiments.versions(name):
        return versions
    raise UsageError(f"{name} is not frozen; `rsi experiment freeze {name}` comes first")
