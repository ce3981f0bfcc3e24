"""The `solvers` harness: generations, or one under other settings, on the workspace's tasks."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from types import MappingProxyType
from typing import Any

from pydantic import Field, ValidationError

from rsi.errors import UsageError
from rsi.experiments.harness import Comparison, Harness, Lots, Metric, code_hash, hash_of
from rsi.experiments.lab import Lab
from rsi.experiments.manifest import Arm, Manifest, Name
from rsi.gateway.money import Till
from rsi.loop.launch import open_runner
from rsi.loop.scorer import Scorer, Tab
from rsi.loop.setup import Setup
from rsi.settings.file import complaint
from rsi.settings.solver import SolverSettings
from rsi.stats.plan import Job
from rsi.store.experiment_record import Observation, Section, Unit, Workload
from rsi.store.experiments import Experiments
from rsi.store.ledger import Ledger
from rsi.store.revisions import find_generation
from rsi.store.runs import Purpose, StoredRun
from rsi.store.workspace import Workspace
from rsi.trees.tree import Tree

_BATCH = 32  # units; the arms take turns this often, so that drift hits all alike
_RECENT_RUNS = 200

_Shelf = dict[tuple[str, int], list[StoredRun]]
"""One arm's runs by task and seed, in the order of their repeats."""


class SolverArm(Arm):
    generation: str = Field("HEAD", description="A tag, such as v3; by default the incumbent.")
    model: str | None = Field(None, description="The name of the pinned model that it calls.")
    solver: dict[str, Any] = Field({}, description="Keys that replace those under [solver].")


class SolversManifest(Manifest):
    arms: dict[Name, SolverArm] = Field(min_length=2, description="Each as `[arms.NAME]`.")


@dataclass(frozen=True)
class _Entrant:
    name: str
    tree: Tree
    setup: Setup
    pinned: str | None  # the model that it must be seen to call

    @cached_property
    def identity(self) -> tuple[str, str]:
        return self.tree.id, self.setup.conditions


class Solvers(Harness[SolversManifest]):
    schema = SolversManifest
    metrics = MappingProxyType(
        {
            "score": Metric("gain in score", "gain"),
            "valid": Metric("gain in the share of valid answers", "gain", pass_or_fail=True),
            "cost": Metric("reduction in cost", "reduction"),
            "time": Metric("reduction in wall time", "reduction"),
        }
    )

    def __init__(self, manifest: SolversManifest, workspace: Workspace, ledger: Ledger) -> None:
        super().__init__(manifest, workspace, ledger)
        self._ledger, self._setup = ledger, Setup.load(workspace)
        self._entrants = [self._entrant(name, arm) for name, arm in manifest.arms.items()]
        if len({entrant.identity for entrant in self._entrants}) < len(self._entrants):
            raise UsageError(
                "arms: two have the same solver and settings; change one, "
                "or measure noise with `rsi compare`"
            )
        units = {entrant.setup.settings.solver.cost_unit for entrant in self._entrants}
        if manifest.metric == "cost" and len(units) > 1:
            raise UsageError('metric: one arm costs dollars and another CPU time; use "time"')
        needed = manifest.pilot.instances + manifest.full.instances
        for task, size in self._setup.suite.sizes("sealed").items():
            if task in self.tasks() and size < needed:
                raise UsageError(
                    f"full.instances: {task} has {size} instances for both stages; ask for fewer"
                )

    def tasks(self) -> list[str]:
        return self._setup.suite.names("hidden")

    def comparisons(self) -> list[Comparison]:
        (control, _), *others = self.manifest.arms.items()
        return [
            Comparison(f"{name} against {control}", control, name, secondary=arm.secondary)
            for name, arm in others
        ]

    def hashes(self) -> dict[str, str]:
        return {
            "harness": code_hash("experiments/solvers.py"),
            "tasks and graders": self._setup.suite.fingerprint,
        } | {f"arm {e.name}": hash_of(map(str.encode, e.identity)) for e in self._entrants}

    def workload(self, unit: Unit) -> Workload:
        return self._workload

    def observe(self, units: Sequence[Unit], lab: Lab) -> Lots:
        shelves = {entrant.name: self._shelf(entrant) for entrant in self._entrants}
        with ExitStack() as stack:
            turns = [(entrant, self._scorer(entrant, lab, stack)) for entrant in self._entrants]
            for start in range(0, len(units), _BATCH):
                batch = units[start : start + _BATCH]
                for entrant, scorer in turns:
                    self._fill(shelves[entrant.name], entrant, batch, scorer)
                turns.reverse()
                arms = [(e, not e.pinned or lab.series.reached(e.pinned)) for e in self._entrants]
                for unit in batch:
                    yield [self._observed(unit, e.name, shelves[e.name], ok) for e, ok in arms]

    def sections(self, observations: Sequence[Observation]) -> list[Section]:
        by_arm = defaultdict(list)
        for observation in observations:
            by_arm[observation.arm].append(observation.facts)
        rows = [_row(arm, runs) for arm, runs in by_arm.items()]
        columns = ("arm", "runs", "failed", "mean score", "mean cost", "mean wall s")
        text = "Cost is in dollars where the solver has a model, and otherwise in CPU seconds."
        return [Section(title="Arms", text=text, columns=columns, rows=rows)]

    def _entrant(self, name: str, arm: SolverArm) -> _Entrant:
        try:
            tree = self._ledger.trees.load(find_generation(self._ledger, arm.generation).tree)
        except UsageError as error:
            raise UsageError(f"arms.{name}.generation: {error}") from error
        root, solver = self._setup.workspace.root, self._solver(name, arm)
        settings = self._setup.settings.model_copy(update={"solver": solver}).anchored_at(root)
        model = settings.solver.model
        pinned = model.name if arm.model and model else None
        return _Entrant(name, tree, replace(self._setup, settings=settings), pinned)

    def _solver(self, name: str, arm: SolverArm) -> SolverSettings:
        keys = dict(self._setup.settings.solver)
        if arm.solver.keys() & {"model", "other_models"}:
            raise UsageError(f'arms.{name}.solver: pin a model as [models.X], and set model = "X"')
        if arm.solver.keys() & {"entry", "command"}:
            keys |= {"entry": None, "command": None}
        if arm.model is not None:
            if arm.model not in self.manifest.models:
                raise UsageError(f"arms.{name}.model: there is no [models.{arm.model}]; add it")
            keys["model"] = self.manifest.models[arm.model]
        try:
            return SolverSettings.model_validate(keys | arm.solver)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(["arms", name, "solver", *map(str, fault["loc"][:1])])
            raise UsageError(f"{key}: {complaint(fault)}") from error

    @cached_property
    def _workload(self) -> Workload:
        """At each arm's recent cost, or else at its cap for a run."""
        usd = 0.0
        for entrant in self._entrants:
            if (solver := entrant.setup.settings.solver).waits_on_a_server:
                runs = self._ledger.runs.practised(*entrant.identity, _RECENT_RUNS)
                usd += fmean([run.cost for run in runs] or [solver.usd_per_run])
        return Workload(runs=len(self._entrants), usd=usd)

    def _shelf(self, entrant: _Entrant) -> _Shelf:
        shelf: _Shelf = defaultdict(list)
        for run in Experiments(self._ledger.database).runs(*entrant.identity):
            shelf[run.task, run.seed].append(run)
        return shelf

    def _fill(
        self, shelf: _Shelf, entrant: _Entrant, units: Sequence[Unit], scorer: Scorer
    ) -> None:
        """Make the runs that an interrupted stage had not stored.

        Repeats are stored as they end, so they are shelved in the ledger's order, as on resuming.
        """
        missing = [unit for unit in units if unit.repeat >= len(shelf[unit.task, unit.seed])]
        scorer.run(Purpose.EXPERIMENT, [Job(entrant.tree, u.task, u.seed) for u in missing])
        for run in Experiments(self._ledger.database).runs(*entrant.identity, newest=len(missing)):
            shelf[run.task, run.seed].append(run)

    def _scorer(self, entrant: _Entrant, lab: Lab, stack: ExitStack) -> Scorer:
        runner = stack.enter_context(open_runner(entrant.setup, Till(lab.account), lab.stop))
        threads = stack.enter_context(ThreadPoolExecutor(runner.workers))
        return Scorer(entrant.setup, self._ledger, runner, threads, Tab())

    def _observed(self, unit: Unit, arm: str, shelf: _Shelf, delivered: bool) -> Observation:
        run = shelf[unit.task, unit.seed][unit.repeat]
        facts = {"score": run.score, "valid": not run.failed, "cost": run.cost, "time": run.wall_s}
        quit_early = run.failed and self.metric.scale == "reduction"  # which saves nothing
        return Observation(
            unit=unit,
            arm=arm,
            value=float(facts[self.manifest.metric]),
            excluded=f"{arm} gave no valid answer" if quit_early else None,
            delivered=delivered,
            facts=facts | {"status": run.status},
        )


def _row(arm: str, runs: Sequence[dict[str, Any]]) -> tuple[str, ...]:
    means = [f"{fmean(run[key] for run in runs):.4g}" for key in ("score", "cost", "time")]
    return arm, f"{len(runs):,}", f"{sum(not run['valid'] for run in runs):,}", *means
