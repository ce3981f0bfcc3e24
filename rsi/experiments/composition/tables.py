"""What the report says beside the loss: pass rates, probes, failures and the audit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from rsi.store.experiment_record import Observation, Section
from rsi.tasks.planning.baselines import BASELINES
from rsi.tasks.planning.conditions import CONDITIONS, RULES

_AUDITED = ("length", "cost", "budget", "solutions")

_Facts = dict[str, list[dict[str, Any]]]
"""Of observations, by arm."""


def sections(observations: Sequence[Observation]) -> list[Section]:
    models: dict[str, _Facts] = defaultdict(lambda: defaultdict(list))
    for each in observations:
        models[each.unit.model or ""][each.arm].append(each.facts)
    items: _Facts = defaultdict(list)  # once each, whatever the models and repeats
    for each in {(o.unit.task, o.unit.seed, o.arm): o for o in observations}.values():
        items[each.arm].append(each.facts)
    return [_pass_rates(models, items), _probes(models), _failures(models), _audit(items)]


def _pass_rates(models: dict[str, _Facts], items: _Facts) -> Section:
    rows = [(model, *_passes(own, CONDITIONS)) for model, own in models.items()]
    rows += [
        (f"{name} baseline", *(_tally(f[name] for f in items[c] if name in f) for c in CONDITIONS))
        for name in BASELINES
    ]
    text = "The baselines answer the same items, and show what needs no understanding."
    return Section(title="Pass rates", text=text, columns=("answerer", *CONDITIONS), rows=rows)


def _probes(models: dict[str, _Facts]) -> Section:
    return Section(
        title="Probes",
        text="A probe is passed if both of its cases are judged rightly.",
        columns=("model", *RULES),
        rows=[(model, *_passes(own, RULES)) for model, own in models.items()],
    )


def _failures(models: dict[str, _Facts]) -> Section:
    rows = [
        (model, condition, ", ".join(f"{kind} {count}" for kind, count in kinds.most_common()))
        for model, own in models.items()
        for condition in CONDITIONS
        if (kinds := Counter(facts["failure"] for facts in own[condition] if facts["failure"]))
    ]
    text = "" if rows else "There were none."
    return Section(title="Failures", text=text, columns=("model", "condition", "kinds"), rows=rows)


def _audit(items: _Facts) -> Section:
    return Section(
        title="Audit",
        text="Means over the pairs. Length is that of the shortest plan, and cost of the cheapest.",
        columns=("items", *_AUDITED),
        rows=[
            (side, *(f"{fmean(facts[key] for facts in items[side]):.2f}" for key in _AUDITED))
            for side in ("familiar", "withheld")
            if items[side]
        ],
    )


def _passes(own: _Facts, arms: Sequence[str]) -> list[str]:
    return [_tally(not facts["failure"] for facts in own[arm]) for arm in arms]


def _tally(results: Iterable[bool]) -> str:
    listed = list(results)
    return f"{sum(listed)} of {len(listed)}" if listed else "n/a"
