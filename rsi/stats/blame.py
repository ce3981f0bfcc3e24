"""Traces a failed run to the proposal that caused it, before its score is held against the rest."""

from collections.abc import Sequence
from typing import Generic

from rsi.stats.panel import Heat, Mix, Result, Trial
from rsi.stats.plan import Job, S
from rsi.stats.rig import Fate, Rig

ORDINARY = 0.02
"""Once this share of runs has failed through no proposal's fault, a failure is just a score."""


class Tracer(Generic[S]):
    def __init__(self, rig: Rig[S]) -> None:
        self._rig = rig
        self._runs = 0
        self._blameless = 0

    def sift(
        self, line: S, results: Sequence[Result[S]]
    ) -> tuple[list[Result[S]], dict[Trial[S], Fate]]:
        """The results that are fit to be evidence, and the proposals that spoiled the others."""
        culprits: dict[Trial[S], Fate] = {}
        sound = []
        for heat, outcomes in results:
            self._runs += len(outcomes)
            failed = [mix for mix, run in zip(heat.mixes, outcomes, strict=True) if run.failed]
            if any(not mix.members for mix in failed):
                self._blameless += 1
            else:
                for mix in failed:
                    if culprits.keys().isdisjoint(mix.members) and self._worth_tracing(mix):
                        culprits |= self._trace(line, heat, mix)
            if all(culprits.keys().isdisjoint(mix.members) for mix in failed):
                sound.append((heat, outcomes))
        return sound, culprits

    def _worth_tracing(self, mix: Mix[S]) -> bool:
        ordinary = self._blameless >= max(2, ORDINARY * self._runs)
        return not ordinary and self._rig.runs_left() >= len(mix.members).bit_length() + 4

    def _trace(self, line: S, heat: Heat[S], mix: Mix[S]) -> dict[Trial[S], Fate]:
        """Bisect for the first member that makes the mix fail, then rule out bad luck."""

        def fails(solver: S) -> bool:
            return self._rig.measure([Job(solver, heat.task, heat.seed)])[0].failed

        if not fails(line):
            stages = self._stages(line, mix)
            good, bad = 0, len(stages) - 1
            while bad - good > 1:
                middle = (good + bad) // 2
                good, bad = (good, middle) if fails(stages[middle]) else (middle, bad)
            suspect = mix.members[bad - 1]
            if fails(stages[bad]) and not fails(stages[good]):
                return {suspect: "crashed" if not good or fails(suspect.alone) else "conflicted"}
        self._blameless += 1
        return {}

    def _stages(self, line: S, mix: Mix[S]) -> list[S]:
        """The line, and the mix as it stood after each member was merged in."""
        stages = [line, mix.members[0].alone]
        for member in mix.members[1:]:
            merged = self._rig.merge(stages[-1], member.proposal) if self._rig.merge else None
            stages.append(stages[-1] if merged is None else merged)
        return stages
