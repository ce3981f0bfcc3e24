"""Solve task A, distil a lesson as the loop does, and solve task B with and without it."""

from collections import defaultdict
from collections.abc import Sequence
from types import MappingProxyType
from typing import Literal

from pydantic import Field, JsonValue, field_validator

from rsi.experiments.choices import some_of
from rsi.experiments.harness import Comparison, Metric, ModelHarness, code_hash
from rsi.experiments.lesson_reuse.attempt import Attempt, attempt
from rsi.experiments.lesson_reuse.corpus import FAMILIES, Corpus, generate
from rsi.experiments.manifest import Arm, ModelManifest, Name
from rsi.experiments.subject import Subject
from rsi.propose.lessons.distil import Trace, distil
from rsi.store.experiment_record import Observation, Section, Unit, Workload

FIRST_TASK = "task A"  # no arm can have this name
_CALLS = {None: 6, "missing": 14, "stale": 14, "decoy": 20}  # of a search that repeats nothing
_TOKENS_IN, _TOKENS_OUT = 700, 40


class LessonArm(Arm):
    lesson: Literal["none", "model", "mechanical"] = Field(description="Who writes the lesson.")


class LessonManifest(ModelManifest):
    arms: dict[Name, LessonArm] = Field(min_length=2, description="Each as `[arms.NAME]`.")
    families: tuple[str, ...] = Field(tuple(FAMILIES), description="By default, all nine.")
    steps: int = Field(40, ge=6, le=1000, description="The most replies in one task.")

    @field_validator("arms")
    @classmethod
    def _differ(cls, arms: dict[str, LessonArm]) -> dict[str, LessonArm]:
        if len({arm.lesson for arm in arms.values()}) < len(arms):
            raise ValueError("two have the same lesson; remove one")
        return arms

    @field_validator("families")
    @classmethod
    def _are_known(cls, families: tuple[str, ...]) -> tuple[str, ...]:
        return some_of(FAMILIES, families)


class LessonReuse(ModelHarness[LessonManifest]):
    schema = LessonManifest
    metrics = MappingProxyType({"tool-calls": Metric("reduction in tool calls", "reduction")})

    def tasks(self) -> Sequence[str]:
        return self.manifest.families

    def comparisons(self) -> list[Comparison]:
        """Beside families with dead ends, straight ones are a control: there is nothing to save."""
        models, ((control, _), *arms) = self.manifest.models, self.manifest.arms.items()
        winding = tuple(name for name in self.tasks() if FAMILIES[name].dead_end)
        straight = tuple(name for name in self.tasks() if name not in winding)
        shapes = [("dead ends", winding, False), ("straight lines", straight, bool(winding))]
        return [
            Comparison(
                f"{model}, " * (len(models) > 1) + f"{name}, {shape}",
                control,
                name,
                model,
                families,
                secondary=arm.secondary or aside,
            )
            for model in models
            for shape, families, aside in shapes
            if families
            for name, arm in arms
        ]

    def hashes(self) -> dict[str, str]:
        return {
            "harness": code_hash(
                "experiments/lesson_reuse/harness.py",
                "experiments/lesson_reuse/attempt.py",
                "experiments/templates/errand.md.j2",
                *(f"propose/agent/{name}.py" for name in ("work", "dialogue", "tools")),
                "propose/lessons/distil.py",
                *(f"propose/templates/{name}.md.j2" for name in ("tools", "trace", "distil")),
            ),
            "tasks and graders": code_hash("experiments/lesson_reuse/corpus.py"),
        }

    def workload(self, unit: Unit) -> Workload:
        arms = self.manifest.arms.values()
        calls = (1 + len(arms)) * _CALLS[FAMILIES[unit.task].dead_end]
        distilling = sum(arm.lesson == "model" for arm in arms)
        return self.calls(unit, calls + distilling, _TOKENS_IN, _TOKENS_OUT)

    def trial(self, unit: Unit, model: Subject) -> list[Observation]:
        corpus, arms = generate(unit.task, unit.seed), self.manifest.arms
        first = attempt(model, corpus.files, corpus.first, self.manifest.steps)
        opening = Observation(unit=unit, arm=FIRST_TASK, facts=_facts(first))
        if not first.passed:
            lost = [Observation(unit=unit, arm=name, excluded="task A failed") for name in arms]
            return [opening, *lost]
        trace = Trace(corpus.first.question, first.work.steps, "The answer was right")
        return [opening, *(self._second(unit, name, model, corpus, trace) for name in arms)]

    def sections(self, observations: Sequence[Observation]) -> list[Section]:
        facts: dict[tuple[str, str], list[dict[str, JsonValue]]] = defaultdict(list)
        for each in observations:
            facts[each.unit.model or "", each.arm].append(each.facts)

        def tally(key: str, own: list[dict[str, JsonValue]]) -> tuple[str, str]:
            known = [bool(each[key]) for each in own if key in each]
            return str(len(known)), str(sum(known))

        asking = [name for name, arm in self.manifest.arms.items() if arm.lesson == "model"]
        return [
            Section(
                title="Compliance",
                text="How often the distilling turn gave a lesson. Nothing stands in for one.",
                columns=("model", "asked", "complied"),
                rows=[(m, *tally("complied", own)) for (m, a), own in facts.items() if a in asking],
            ),
            Section(
                title="Pass rates",
                text="Pairs hold passes only, so a lesson that causes failures shows here.",
                columns=("model", "arm", "tried", "passed"),
                rows=[(*key, *tally("passed", own)) for key, own in facts.items()],
            ),
        ]

    def _second(
        self, unit: Unit, arm: str, model: Subject, corpus: Corpus, trace: Trace
    ) -> Observation:
        source = self.manifest.arms[arm].lesson
        lesson = None if source == "none" else distil(trace, model if source == "model" else None)
        facts: dict[str, JsonValue] = {}
        if lesson and source == "model":
            facts["complied"] = lesson.by == "model"
            if lesson.by != "model":  # the loop's fallback is the other arm's treatment
                return Observation(unit=unit, arm=arm, delivered=False, facts=facts)
        text = lesson.text if lesson else None
        second = attempt(model, corpus.files, corpus.second, self.manifest.steps, text)
        return Observation(
            unit=unit,
            arm=arm,
            value=len(second.work.steps),
            excluded=None if second.passed else f"task B failed in the arm {arm}",
            delivered=lesson is None or second.saw_lesson,
            facts=facts | _facts(second) | {"lesson": text},
        )


def _facts(tried: Attempt) -> dict[str, JsonValue]:
    return {"passed": tried.passed, "calls": len(tried.work.steps), "ending": tried.work.ending}
