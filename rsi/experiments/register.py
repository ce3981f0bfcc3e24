"""Putting a claim on record: new, freeze, amend and retract. None of them runs anything."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from rsi.errors import UsageError
from rsi.experiments.places import frozen_versions, manifest_path
from rsi.experiments.registry import HARNESSES, find_harness
from rsi.experiments.report import write_results
from rsi.experiments.study import Study
from rsi.loop.control import Control
from rsi.loop.turn import writing
from rsi.store.experiment_record import Retraction, Version
from rsi.store.experiments import Experiments
from rsi.store.files import write_atomically
from rsi.store.ledger import Ledger
from rsi.store.lineage import Lineage
from rsi.store.publish import publish
from rsi.store.snapshot import take_snapshot
from rsi.store.workspace import Workspace
from rsi.text import one_line
from rsi.trees.tree import File, Tree

REASON_CHARS = 2000
_NO_BEARING = {"pilot.usd", "full.usd", "workers"}
"""An amendment of these alone goes on with the instances and observations that there are."""


def new(workspace: Workspace, name: str, harness: str | None) -> Path:
    harness = harness or (name if name in HARNESSES else "solvers")
    find_harness(harness)
    path = manifest_path(workspace, name)
    if path.exists():
        raise UsageError(f"{path} exists; edit it, or choose another name")
    template = files("rsi.experiments").joinpath("templates", f"{harness}.toml")
    write_atomically(path, template.read_text(encoding="utf-8"))
    return path


def freeze(workspace: Workspace, control: Control, name: str) -> Version:
    with turn_at(workspace, control, name) as ledger:
        study = Study.load(workspace, ledger, name)
        if not (versions := Experiments(ledger.database).versions(name)):
            return _commit(study, ledger, 0, 0, None, {})
        require_unchanged(study, versions[-1])
        return versions[-1]


def amend(workspace: Workspace, control: Control, name: str, reason: str) -> Version:
    reason = _stated(reason)
    with turn_at(workspace, control, name) as ledger:
        last = frozen_versions(Experiments(ledger.database), name)[-1]
        study = Study.load(workspace, ledger, name)
        changes, number = study.changes_since(last), last.amendment + 1
        if not changes and not last.retraction:
            raise UsageError(f"{name} has not changed; edit its manifest first")
        goes_on = changes.keys() <= _NO_BEARING and not last.retraction
        return _commit(study, ledger, number, last.series if goes_on else number, reason, changes)


def retract(
    workspace: Workspace, control: Control, name: str, reason: str, amendment: int | None
) -> Version:
    """The newest result, unless one is named. Versions that share its observations go with it."""
    retraction = Retraction(at=datetime.now(UTC), reason=_stated(reason))
    with turn_at(workspace, control, name) as ledger:
        experiments = Experiments(ledger.database)
        versions = frozen_versions(experiments, name)
        found = [each for each in versions if each.outcome and amendment in (None, each.amendment)]
        if not found:
            raise UsageError(f"there is no such result; `rsi experiment show {name}` lists them")
        if found[-1].retraction:
            raise UsageError("that result is already withdrawn; name another with --amendment")
        with ledger.database.transaction():
            for version in versions:
                if version.series == found[-1].series:
                    experiments.save(name, version.model_copy(update={"retraction": retraction}))
        return found[-1]


def require_unchanged(study: Study, version: Version) -> None:
    if changes := study.changes_since(version):
        raise UsageError(
            f"{study.name} has changed since it was frozen ({', '.join(changes)}); undo that, or "
            f"record it with `rsi experiment amend {study.name} --reason TEXT`"
        )


@contextmanager
def turn_at(workspace: Workspace, control: Control, name: str) -> Iterator[Ledger]:
    """However it ends, the experiment's results and the snapshot then agree with the ledger."""
    with writing(workspace, control) as ledger:
        try:
            yield ledger
        finally:
            if (experiments := Experiments(ledger.database)).versions(name):
                take_snapshot(workspace, ledger)
                publish(workspace, ledger)
                write_results(workspace, experiments.get(name))


def _commit(
    study: Study,
    ledger: Ledger,
    amendment: int,
    series: int,
    reason: str | None,
    changes: dict[str, str],
) -> Version:
    """Git goes first, so that nothing can be run that is not committed."""
    root, hashes, plan = study.workspace.root, study.hashes(), study.plan(series)
    manifest = manifest_path(study.workspace, study.name)
    lock = manifest.with_suffix(".lock")
    write_atomically(lock, json.dumps({"amendment": amendment, "sha256": hashes}, indent=1) + "\n")
    tree = Tree({str(p.relative_to(root)): File(p.read_bytes()) for p in (manifest, lock)})
    message = (
        f"Amend {study.name} ({amendment})\n\n{reason}\n" if reason else f"Freeze {study.name}\n"
    )
    version = Version(
        amendment=amendment,
        series=series,
        at=datetime.now(UTC),
        reason=reason,
        changes=tuple(changes.values()),
        commit=Lineage(root).record(tree, message),
        hashes=hashes,
        manifest=study.stated(),
        effect=study.harness.metric.effect,
        relative=study.harness.metric.scale == "reduction",
        plan=plan,
    )
    Experiments(ledger.database).save(study.name, version)
    return version


def _stated(reason: str) -> str:
    if not reason.strip() or len(reason) > REASON_CHARS:
        raise UsageError(f"give --reason in words, of up to {REASON_CHARS:,} characters")
    return one_line(reason, 10 * REASON_CHARS)
