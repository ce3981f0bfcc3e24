"""Reads rsi.toml whole, or says in one line what is wrong with it."""

import tomllib
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from rsi.errors import UsageError
from rsi.settings.budget import BudgetSettings
from rsi.settings.cluster import ClusterSettings
from rsi.settings.gate import GateSettings
from rsi.settings.model import ModelSettings, is_loopback
from rsi.settings.notify import NotifySettings
from rsi.settings.proposer import ProposerSettings
from rsi.settings.schedule import ScheduleSettings
from rsi.settings.solver import SolverSettings
from rsi.settings.table import Table
from rsi.settings.tasks import TaskSettings

M = TypeVar("M", bound=ModelSettings)

_IN_TOML_TERMS = {
    "tuple_type": 'give a list, such as ["one", "two"]',
    "model_type": "give a table, with its name in brackets and its keys below",
}

_TOML_FIXES = {
    "Cannot declare": "the file has that heading already, so move these keys under the first",
    "Cannot overwrite": "that key is set above, so remove one of the two",
}


class Settings(Table):
    solver: SolverSettings = Field(default_factory=SolverSettings)
    tasks: TaskSettings = Field(default_factory=TaskSettings)
    proposer: ProposerSettings = Field(default_factory=ProposerSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    budget: BudgetSettings = Field(default_factory=BudgetSettings)
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    notify: NotifySettings = Field(default_factory=NotifySettings)
    cluster: ClusterSettings = Field(default_factory=ClusterSettings)

    @property
    def proposes_while_scoring(self) -> bool:
        proposer = self.proposer
        if proposer.kind in ("local", "command") or proposer.overlap == "never":
            return False
        times_here = not (self.cluster.scheduler or self.solver.waits_on_a_server)
        here = any(is_loopback(each.base_url or "") for each in (proposer, proposer.strong) if each)
        return proposer.overlap == "always" or not (here and times_here)

    def anchored_at(self, folder: Path) -> Self:
        """With every path made absolute, so that the working folder does not matter."""

        def anchor(path: Path) -> Path:
            return folder / path.expanduser()

        def anchor_weights(settings: M) -> M:
            local = settings.kind == "local" and settings.model
            if not (local and anchor(Path(local)).exists()):
                return settings
            return settings.model_copy(update={"model": str(anchor(Path(local)))})

        solver, proposer = self.solver, anchor_weights(self.proposer)
        paths = {
            "python": solver.python and anchor(solver.python),
            "read": tuple(map(anchor, solver.read)),
            "devices": tuple(map(anchor, solver.devices)),
            "model": solver.model and anchor_weights(solver.model),
            "other_models": tuple(map(anchor_weights, solver.other_models)),
        }
        solver = solver.model_copy(update=paths)
        cluster = self.cluster.model_copy(
            update={"certificates": anchor(self.cluster.certificates)}
        )
        return self.model_copy(update={"solver": solver, "proposer": proposer, "cluster": cluster})


def read_settings(path: Path) -> Settings:
    tables = read_tables(path)
    _refuse_misplaced_keys(path, tables)
    try:
        return Settings.model_validate(tables).anchored_at(path.parent)
    except ValidationError as error:
        raise UsageError(f"{path.name}: {_explain(error.errors()[0])}") from error


def read_tables(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; `git restore` it") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path.name} is not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        fixes = (fix for start, fix in _TOML_FIXES.items() if str(error).startswith(start))
        fix = next(fixes, 'write each line as key = "text", key = 1.5 or key = true')
        raise UsageError(f"{path.name} is not valid TOML: {error}; {fix}") from error


def complaint(error: ErrorDetails) -> str:
    # The value is left out: it may be a key, pasted where a variable's name belongs.
    message = _IN_TOML_TERMS.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return message.replace("Input should", "it should")


def _refuse_misplaced_keys(path: Path, tables: dict[str, object]) -> None:
    """A key under the wrong heading is spelt right, so the nearest spelling would mislead."""
    known = {name: type(table).model_fields for name, table in Settings()}
    written = {name: keys for name, keys in tables.items() if isinstance(keys, dict)}
    for heading, keys in (written | {"": tables.keys() - written.keys()}).items():
        for key in keys:
            homes = [name for name, fields in known.items() if key in fields]
            if homes and heading not in homes and (heading in known or not heading):
                where = " or ".join(f"[{home}]" for home in homes)
                raise UsageError(f"{path.name}: {key} is in the wrong place; put it under {where}")


def _explain(error: ErrorDetails) -> str:
    table, key, inner = [*(part for part in error["loc"] if isinstance(part, str)), "", "", ""][:3]
    if inner:
        table, key = f"{table}.{key}", inner
    place = f"[{table}] {key}".strip() + ": " if table else ""
    return place + complaint(error)
