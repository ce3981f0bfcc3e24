"""How a kind of experiment plugs in.

A harness says what its units are, and turns each into observations. Freezing, money, resuming,
pairing, the gate, the statistics and the report are the same for all. A new kind subclasses
`Harness` or `ModelHarness`, adds templates/NAME.toml, and is listed in registry.py.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from rsi.experiments.lab import Lab
from rsi.experiments.manifest import Manifest, ModelManifest
from rsi.experiments.subject import Subject
from rsi.models.call import Usage
from rsi.models.endpoint import DEFAULT_URLS, Endpoint
from rsi.models.prices import find_price
from rsi.stats.claim import Scale
from rsi.store.experiment_record import Observation, Section, Unit, Workload
from rsi.store.ledger import Ledger
from rsi.store.workspace import Workspace

M = TypeVar("M", bound=Manifest)
P = TypeVar("P", bound=ModelManifest)
Lots = Generator[Sequence[Observation], None, None]

_PACKAGE = Path(__file__).parents[1]
_EMBEDDED_URL = "http://127.0.0.1"  # it is priced as any server on loopback is


@dataclass(frozen=True)
class Metric:
    effect: str  # in words, such as "reduction in tool calls"
    scale: Scale
    pass_or_fail: bool = False


@dataclass(frozen=True)
class Comparison:
    """Two arms, paired within each unit. Every comparison gets a verdict of its own."""

    name: str
    control: str
    treated: str
    model: str | None = None  # whose units it takes
    tasks: tuple[str, ...] | None = None  # if not all
    secondary: bool = False  # it bears on neither the gate nor the experiment's verdict


class Harness(ABC, Generic[M]):
    schema: ClassVar[type[Manifest]]
    metrics: ClassVar[Mapping[str, Metric]]

    def __init__(self, manifest: M, workspace: Workspace, ledger: Ledger) -> None:
        """Raise UsageError, with the key's name first, for a manifest that cannot be run."""
        self.manifest = manifest

    @property
    def metric(self) -> Metric:
        return self.metrics[self.manifest.metric]

    @abstractmethod
    def tasks(self) -> Sequence[str]:
        """The clusters."""

    @abstractmethod
    def comparisons(self) -> Sequence[Comparison]: ...

    @abstractmethod
    def hashes(self) -> dict[str, str]:
        """Of all that bears on the observations, such as "harness", "tasks" and "graders"."""

    @abstractmethod
    def workload(self, unit: Unit) -> Workload:
        """What a unit is expected to take."""

    @abstractmethod
    def observe(self, units: Sequence[Unit], lab: Lab) -> Lots:
        """All the observations of one unit at a time, in any order. Each lot is stored at once."""

    def units(self, seeds: Sequence[int], repeats: int) -> list[Unit]:
        """A stage's units. The seeds are consecutive, under 2**31, and no other stage has them.

        More may be added, such as probes: an arm that no comparison names forms no pair.
        """
        models = dict.fromkeys(comparison.model for comparison in self.comparisons())
        return [
            Unit(task=task, seed=seed, repeat=repeat, model=model)
            for model in models
            for seed in seeds
            for task in self.tasks()
            for repeat in range(repeats)
        ]

    def doubt(self, comparison: Comparison, observations: Sequence[Observation]) -> str | None:
        """Why a stage's effect cannot be put down to the treatment. That makes it INCONCLUSIVE."""
        return None

    def sections(self, observations: Sequence[Observation]) -> Sequence[Section]:
        """What else the report should say of a stage."""
        return ()


class ModelHarness(Harness[P]):
    """Its units are conversations with the pinned models."""

    @abstractmethod
    def trial(self, unit: Unit, model: Subject) -> Sequence[Observation]:
        """Given the same replies it must make the same requests, since a resumed one is replayed.

        BadReply is the model's own failure, to be caught and observed. Let all else pass.
        """

    def observe(self, units: Sequence[Unit], lab: Lab) -> Lots:
        for name, settings in self.manifest.models.items():
            own = [unit for unit in units if unit.model == name]
            # One model at a time, since an embedded one fills the memory.
            with lab.connect(settings) as model:
                threads = ThreadPoolExecutor(self.manifest.workers)
                try:
                    subjects = {unit: lab.subject(model, unit) for unit in own}
                    trials = [threads.submit(self.trial, *each) for each in subjects.items()]
                    yield from (trial.result() for trial in as_completed(trials))
                finally:
                    threads.shutdown(cancel_futures=True)

    def calls(self, unit: Unit, count: int, tokens_in: int, tokens_out: int) -> Workload:
        """The workload of so many calls to the unit's model, each of about this size."""
        settings = self.manifest.models[unit.model or ""]
        url = settings.base_url or DEFAULT_URLS.get(settings.kind, _EMBEDDED_URL)
        price = find_price(settings, Endpoint(url))
        return Workload(calls=count, usd=count * price(Usage(tokens_in, tokens_out)))


def code_hash(*patterns: str) -> str:
    """Of rsi's own files, by patterns such as "propose/agent/*.py"."""
    return hash_of(path.read_bytes() for pattern in patterns for path in _matching(pattern))


def hash_of(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def _matching(pattern: str) -> list[Path]:
    paths = sorted(_PACKAGE.glob(pattern))
    assert paths, f"no file matches {pattern}"
    return paths
