"""An experiment as its manifest now stands: read, checked, sized and hashed."""

import hmac
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rsi.errors import UsageError
from rsi.experiments.harness import Comparison, Harness, code_hash, hash_of
from rsi.experiments.manifest import MOST_UNITS, Manifest, Sample
from rsi.experiments.places import manifest_path
from rsi.experiments.registry import find_harness
from rsi.settings.file import complaint, read_tables
from rsi.stats.pairs import Design, margin_of
from rsi.store.experiment_record import Plan, StageName, Unit, Version, Workload
from rsi.store.ledger import Ledger
from rsi.store.workspace import Workspace

MOST_BYTES = 1_000_000
_UNRESOLVED = re.compile(r"\b(TODO|TBD)\b")
_ANALYSIS = ("stats/claim.py", "stats/pairs.py", "stats/total.py", "experiments/findings.py")


@dataclass(frozen=True)
class Study:
    name: str
    workspace: Workspace
    manifest: Manifest
    harness: Harness[Any]

    @classmethod
    def load(cls, workspace: Workspace, ledger: Ledger, name: str) -> "Study":
        path = manifest_path(workspace, name)
        tables = _read(path, name)
        try:
            kind = find_harness(tables.get("harness"))
            study = cls(name, workspace, m := _checked(kind, tables), kind(m, workspace, ledger))
            study._check_design()
        except UsageError as error:
            raise UsageError(f"{path.name}: {error}") from error
        return study

    def sample(self, stage: StageName) -> Sample:
        return self.manifest.pilot if stage == "pilot" else self.manifest.full

    def units(self, stage: StageName, series: int) -> list[Unit]:
        """They cannot be foreseen without the hidden seed, and the two stages share none."""
        secret = self.workspace.hidden_seed.read_bytes()
        digest = hmac.digest(secret, f"experiment {self.name} {series}".encode(), "sha256")
        first = int.from_bytes(digest) % 2**30 + (stage == "full") * self.manifest.pilot.instances
        sample = self.sample(stage)
        return self.harness.units(range(first, first + sample.instances), sample.repeats)

    def stated(self) -> dict[str, Any]:
        return self.manifest.model_dump(mode="json")

    def hashes(self) -> dict[str, str]:
        """The manifest's is of what it says, whatever its layout and comments."""
        manifest = hash_of([json.dumps(self.stated()).encode()])
        return {"manifest": manifest, "analysis": code_hash(*_ANALYSIS)} | self.harness.hashes()

    def changes_since(self, version: Version) -> dict[str, str]:
        """By key, in words."""
        old, new = dict(_leaves(version.manifest)), dict(_leaves(self.stated()))
        changes = {
            key: f"{key}: {_shown(old.get(key))} → {_shown(new.get(key))}"
            for key in old | new
            if old.get(key) != new.get(key)
        }
        for key, digest in self.hashes().items():
            if digest != version.hashes.get(key) and not (key == "manifest" and changes):
                changes[f"the {key}"] = f"the hash of the {key}"
        return changes

    def plan(self, series: int) -> Plan:
        """The power is that of the primary comparison with the fewest tasks."""
        manifest, metric, expected = self.manifest, self.harness.metric, self.manifest.expected
        bounded = metric.pass_or_fail or metric.scale == "reduction"
        design = Design(
            tasks=min(map(self._clusters, self._primary())),
            per_task=manifest.full.instances * expected.valid_share,
            pair_sd=expected.pair_sd,
            task_sd=expected.task_sd,
            cluster=manifest.cluster,
            size=1 if bounded else abs(expected.effect) + 2 * expected.pair_sd,
        )
        margin = margin_of(expected.effect, manifest.smallest_effect, metric.scale)
        return Plan(
            pilot=self._workload("pilot", series),
            full=self._workload("full", series),
            supports=design.chance_to_clear(margin),
            rejects=design.chance_to_clear(manifest.smallest_effect),
        )

    def _workload(self, stage: StageName, series: int) -> Workload:
        loads = [self.harness.workload(unit) for unit in self.units(stage, series)]
        return Workload(
            calls=sum(load.calls for load in loads),
            runs=sum(load.runs for load in loads),
            usd=sum(load.usd for load in loads),
        )

    def _primary(self) -> list[Comparison]:
        return [each for each in self.harness.comparisons() if not each.secondary]

    def _clusters(self, comparison: Comparison) -> int:
        return len(comparison.tasks or self.harness.tasks())

    def _check_design(self) -> None:
        """Refuse what could never reach a verdict."""
        manifest = self.manifest
        if not (primary := self._primary()):
            raise UsageError("arms: none is compared with the first; add one that is not secondary")
        if self.harness.metric.scale == "reduction" and manifest.smallest_effect >= 1:
            raise UsageError("smallest_effect: a reduction is a share; write 40% as 0.4")
        for stage, sample in ("pilot", manifest.pilot), ("full", manifest.full):
            if sample.instances * len(self.harness.units([0], sample.repeats)) > MOST_UNITS:
                raise UsageError(f"{stage}.instances: that is over {MOST_UNITS:,} units; lower it")
        tasks = [self._clusters(comparison) for comparison in primary]
        if manifest.cluster == "task" and min(tasks) < 2:
            raise UsageError(
                'cluster: one task gives no interval over tasks; set cluster = "instance"'
            )
        if min(tasks) * manifest.full.instances < 2:
            raise UsageError("full.instances: one pair gives no interval; raise it")
        if manifest.gate.pairs > (most := max(tasks) * manifest.pilot.instances):
            raise UsageError(
                f"gate.pairs: the pilot can form {most} at most; lower it, or raise pilot.instances"
            )


def _read(path: Path, name: str) -> dict[str, Any]:
    if not path.is_file():
        raise UsageError(f"there is no {path}; start it with `rsi experiment new {name}`")
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(f"{path.name} is over {MOST_BYTES:,} bytes; a manifest is a page or two")
    return read_tables(path)


def _checked(kind: type[Harness[Any]], tables: dict[str, Any]) -> Manifest:
    if keys := [key for key, value in _leaves(tables) if _UNRESOLVED.search(str(value))]:
        raise UsageError(f"unresolved: {', '.join(keys)}; replace each TODO or TBD")
    try:
        manifest = kind.schema.model_validate(tables)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part) for part in fault["loc"] if part != "[key]")
        said = "it is missing; add it" if fault["type"] == "missing" else complaint(fault)
        raise UsageError(f"{key}: {said}" if key else said) from error
    if manifest.metric not in kind.metrics:
        raise UsageError(f"metric: choose one of {', '.join(kind.metrics)}")
    return manifest


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _shown(value: object) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
