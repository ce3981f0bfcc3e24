"""Ask each certified pair under four conditions, and probe the rules apart from them."""

from collections.abc import Sequence
from random import Random
from types import MappingProxyType

from pydantic import Field, JsonValue, field_validator

from rsi.experiments.choices import some_of
from rsi.experiments.composition import tables
from rsi.experiments.composition.examiner import Examiner, Marked
from rsi.experiments.harness import Comparison, Metric, ModelHarness, code_hash
from rsi.experiments.manifest import ModelManifest
from rsi.experiments.subject import Subject
from rsi.store.experiment_record import Observation, Section, Unit, Workload
from rsi.tasks.planning.baselines import BASELINES
from rsi.tasks.planning.certificate import Pair
from rsi.tasks.planning.conditions import CONDITIONS, RULES, execution, plannings, probes
from rsi.tasks.planning.families import FAMILIES
from rsi.tasks.planning.grader import failure_of
from rsi.tasks.planning.pairs import generate

_PROBES = " probes"  # after a family's name, as a unit's task
_PROBE_TOKENS_IN, _TOKENS_IN = 250, 800
_TOKENS_OUT = {True: 500, False: 20}  # with reasoning, and without


class CompositionManifest(ModelManifest):
    families: tuple[str, ...] = Field(tuple(FAMILIES), description="By default, all eight.")
    probe_pass_rate: float = Field(
        0.9, ge=0, le=1, description="Below it, no loss is put down to composition."
    )
    reasoning: bool = Field(True, description="Whether a model may write before its answer.")

    @field_validator("families")
    @classmethod
    def _are_known(cls, families: tuple[str, ...]) -> tuple[str, ...]:
        return some_of(FAMILIES, families)


class Composition(ModelHarness[CompositionManifest]):
    schema = CompositionManifest
    metrics = MappingProxyType(
        {"pass-rate": Metric("loss in pass rate", "loss", pass_or_fail=True)}
    )

    def tasks(self) -> Sequence[str]:
        return self.manifest.families

    def comparisons(self) -> list[Comparison]:
        return [
            Comparison(f"{model}, familiar less withheld", "familiar", "withheld", model)
            for model in self.manifest.models
        ]

    def hashes(self) -> dict[str, str]:
        return {
            "harness": code_hash(
                "experiments/composition/*.py", "experiments/templates/composition.md.j2"
            ),
            "tasks and graders": code_hash("tasks/planning/*.py", "tasks/planning/*.toml"),
        }

    def units(self, seeds: Sequence[int], repeats: int) -> list[Unit]:
        """Each family is probed once in a stage, on its first variant."""
        return super().units(seeds, repeats) + [
            Unit(task=family + _PROBES, seed=seeds[0], model=model)
            for model in self.manifest.models
            for family in self.tasks()
        ]

    def workload(self, unit: Unit) -> Workload:
        tokens_out = _TOKENS_OUT[self.manifest.reasoning]
        if unit.task.endswith(_PROBES):
            return self.calls(unit, 2 * len(RULES), _PROBE_TOKENS_IN, tokens_out)
        return self.calls(unit, len(CONDITIONS), _TOKENS_IN, tokens_out)

    def trial(self, unit: Unit, model: Subject) -> list[Observation]:
        pair = generate(unit.task.removesuffix(_PROBES), unit.seed)
        examiner, rng = Examiner(model, self.manifest.reasoning), Random(f"{unit.task} {unit.seed}")
        examine = _probes if unit.task.endswith(_PROBES) else _conditions
        return examine(unit, pair, examiner, rng)

    def doubt(self, comparison: Comparison, observations: Sequence[Observation]) -> str | None:
        own = [o for o in observations if o.unit.model == comparison.model and o.arm in RULES]
        passed, least = sum(bool(each.value) for each in own), self.manifest.probe_pass_rate
        if own and passed / len(own) >= least:
            return None
        return (
            f"the model passed {passed} of {len(own)} probes, against {100 * least:g}% needed, "
            "so nothing is put down to composition"
        )

    def sections(self, observations: Sequence[Observation]) -> list[Section]:
        return tables.sections(observations)


def _conditions(unit: Unit, pair: Pair, examiner: Examiner, rng: Random) -> list[Observation]:
    seen = [_observed(unit, "execution", examiner.execute(execution(pair, rng)))]
    profiles = {"familiar": pair.familiar.profile, "withheld": pair.withheld.profile}
    for condition, asked in plannings(pair, rng).items():
        baselines: dict[str, JsonValue] = {
            name: failure_of(asked.problem, answer(asked.problem, asked.handbook, rng)) is None
            for name, answer in BASELINES.items()
        }
        profile = vars(profiles[condition]) if condition in profiles else {}
        seen.append(_observed(unit, condition, examiner.plan(asked), **baselines, **profile))
    return seen


def _probes(unit: Unit, pair: Pair, examiner: Examiner, rng: Random) -> list[Observation]:
    """A probe takes both of its cases, so no constant answer passes one."""
    seen = []
    for rule, (passing, failing) in probes(pair, rng).items():
        first = examiner.judge(passing)
        seen.append(_observed(unit, rule, first if first.failure else examiner.judge(failing)))
    return seen


def _observed(unit: Unit, arm: str, marked: Marked, **facts: JsonValue) -> Observation:
    value = float(marked.failure is None)
    return Observation(
        unit=unit, arm=arm, value=value, delivered=marked.heard, facts=vars(marked) | facts
    )
