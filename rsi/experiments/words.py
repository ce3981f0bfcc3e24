"""The phrases that an experiment's report and its commands share."""

from dataclasses import dataclass

from rsi.report.words import usd
from rsi.stats.claim import Summary
from rsi.store.experiment_record import Version, Workload
from rsi.text import counted, signed


@dataclass(frozen=True)
class Words:
    version: Version

    def amount(self, effect: float) -> str:
        if self.version.relative:
            return f"{100 * effect:.1f}".removesuffix(".0") + "%"
        return signed(effect)

    def span(self, interval: tuple[float, float] | None) -> str:
        return " to ".join(map(self.amount, interval)) if interval else "none"

    def effect(self, summary: Summary) -> str:
        span = f"95% interval {self.span(summary.interval)}" if summary.interval else "no interval"
        return (
            f"the {self.version.effect} is {self.amount(summary.effect)} "
            f"({span}; {counted(summary.pairs, 'pair')})"
        )

    def plan(self) -> list[tuple[str, str]]:
        """Labelled lines."""
        plan, manifest = self.version.plan, self.version.manifest
        power = (
            f"once past the gate, {plan.supports:.0%} for SUPPORTED if the effect is "
            f"{self.amount(manifest['expected']['effect'])}, and {plan.rejects:.0%} for REJECTED "
            "if there is none"
        )
        return [
            ("Pilot", _workload(plan.pilot, manifest["pilot"]["usd"])),
            ("Full run", _workload(plan.full, manifest["full"]["usd"])),
            ("Power", power),
        ]


def title(version: Version) -> str:
    return f"amendment {version.amendment}" if version.amendment else "the first version"


def _workload(load: Workload, authorised: float) -> str:
    amounts = [(load.runs, "run"), (load.calls, "model call")]
    work = " and ".join(counted(count, noun) for count, noun in amounts if count)
    if not authorised:
        money = "nothing is authorised, so no paid call will be made"
    else:
        money = f"{usd(authorised)} is authorised" + ", which may not do" * (load.usd > authorised)
    return f"{work} planned, at about {usd(load.usd)}; {money}"
