"""Pilot, gate, full run. All that is done is stored, so resuming is running again."""

from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime

import structlog

from rsi.errors import OutOfMoney, Stopped, UsageError
from rsi.experiments.findings import find, gate_checks, judged, overall, stopped
from rsi.experiments.lab import Grant, Lab
from rsi.experiments.places import frozen_versions
from rsi.experiments.register import require_unchanged, turn_at
from rsi.experiments.study import Study
from rsi.experiments.subject import Halted
from rsi.experiments.words import Words
from rsi.loop.control import Control, event_when
from rsi.loop.money import Purse
from rsi.report.words import usd
from rsi.settings.file import read_settings
from rsi.stats.claim import Verdict
from rsi.store.experiment_record import Check, Finding, Outcome, Stage, StageName, Version
from rsi.store.experiments import Experiments, Series, key_of
from rsi.store.flags import Flags
from rsi.store.workspace import Workspace

log = structlog.get_logger()

_PROGRESS_LINES = 10  # in a stage


def run(workspace: Workspace, control: Control, name: str) -> Version:
    with turn_at(workspace, control, name) as ledger:
        experiments = Experiments(ledger.database)
        version = frozen_versions(experiments, name)[-1]
        study = Study.load(workspace, ledger, name)
        require_unchanged(study, version)
        if version.retraction:
            raise UsageError(
                f"the result of {name} is withdrawn; to run it anew, "
                f"`rsi experiment amend {name} --reason TEXT` first"
            )
        Flags(workspace).refuse_if_stopped()
        purse = Purse(ledger, read_settings(workspace.settings), payer="experiment")
        trial = _Trial(study, version, experiments.series(name, version.series), purse, control)
        try:
            trial.conduct()
        finally:
            trial.save()
        return trial.version


@dataclass
class _Trial:
    study: Study
    version: Version
    series: Series
    purse: Purse
    control: Control
    reached: list[StageName] = field(default_factory=list)
    gate: list[Check] = field(default_factory=list)
    stopped_by: str | None = None
    complete: bool = False

    def conduct(self) -> None:
        try:
            self._observe("pilot")
            if self._passes_gate():
                self._observe("full")
                self.complete = True
        except OutOfMoney as cap:
            self.stopped_by = str(cap)

    def save(self) -> None:
        self.version = self.version.model_copy(update={"outcome": self._outcome()})
        Experiments(self.series.database).save(self.study.name, self.version)

    def _outcome(self) -> Outcome:
        """Only the last stage is judged: the pilot passed a gate, so it flatters the claim."""
        *earlier, last = map(self._stage, self.reached)
        words, smallest = Words(self.version), self.study.manifest.smallest_effect
        verdict: Verdict | None = None
        findings: tuple[Finding, ...] = last.findings
        if self.complete:
            findings = tuple(judged(finding, smallest, words) for finding in findings)
            verdict, reason = overall(findings)
        elif self.stopped_by:
            findings = tuple(stopped(finding, words) for finding in findings)
            verdict, reason = "INCONCLUSIVE-STOPPED", self.stopped_by
        else:
            reason = "it has not run to its end"
        stages = (*earlier, last.model_copy(update={"findings": findings}))
        now, before = datetime.now(UTC), self.version.outcome
        outcome = Outcome(at=now, verdict=verdict, reason=reason, stages=stages, gate=self.gate)
        return before if before and before.model_copy(update={"at": now}) == outcome else outcome

    def _observe(self, stage: StageName) -> None:
        self.reached.append(stage)
        units, done = self.study.units(stage, self.series.number), self.series.observed()
        if not (missing := [unit for unit in units if key_of(unit) not in done]):
            return
        self.save()  # so that not even a kill hides that the stage began
        grant = Grant(self.purse, self.series, stage, self.study.sample(stage).usd)
        flags, root = Flags(self.study.workspace), self.study.workspace.root
        with (
            event_when(lambda: self.control.told_to_stop(flags)) as stop,
            closing(self.study.harness.observe(missing, Lab(grant, stop, root))) as lots,
        ):
            try:
                for count, lot in enumerate(lots, len(units) - len(missing) + 1):
                    self.series.add_observations(lot)
                    if count % max(len(units) // _PROGRESS_LINES, 1) == 0:
                        log.info(f"{stage.capitalize()}: {count:,} of {len(units):,} units")
                    if stop.is_set() and count < len(units):
                        raise Stopped
            except Halted as halt:
                raise halt.cause from None

    def _passes_gate(self) -> bool:
        pilot = self._stage("pilot")
        passed, self.gate = gate_checks(self.study.manifest.gate, pilot, Words(self.version))
        failures = [] if passed else [check for check in self.gate if not check.passed]
        self.gate.append(cost := self._affordability(pilot))
        if failures := failures + [cost] * (not cost.passed):
            self.stopped_by = f"the pilot's gate failed: {'; '.join(c.text for c in failures)}"
        return not failures

    def _affordability(self, pilot: Stage) -> Check:
        """What this series has spent is left out, so that a resumed run passes as it first did."""
        spent = self.purse.ledger.calls.usd_in_stage(self.series.name, "full")
        spent_before = spent - self.series.spent("full")[1]
        left = max(self.study.manifest.full.usd - spent_before, 0)
        cost = pilot.usd / pilot.planned * len(self.study.units("full", self.series.number))
        text = f"at the pilot's rate the full run costs {usd(cost)}, against {usd(left)} authorised"
        return Check(passed=cost <= left, text=text)

    def _stage(self, name: StageName) -> Stage:
        harness, observed = self.study.harness, self.series.observed()
        keys = [key_of(unit) for unit in self.study.units(name, self.series.number)]
        seen = [observation for key in keys for observation in observed.get(key, ())]
        calls, dollars = self.series.spent(name)
        return Stage(
            name=name,
            planned=len(keys),
            done=sum(key in observed for key in keys),
            calls=calls,
            usd=dollars,
            findings=[find(harness, comparison, seen) for comparison in harness.comparisons()],
            sections=harness.sections(seen),
            observations=seen,
        )
