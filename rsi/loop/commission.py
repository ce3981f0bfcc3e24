"""One request to the proposer, with its brief made up and its lab open."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from rsi.loop.evidence.lab import PracticeLab
from rsi.propose.proposer import Brief, Draft, Lab
from rsi.trees.tree import Tree


@dataclass(frozen=True)
class Commission:
    line: Tree
    ask: Callable[[Brief], Draft]
    brief: Brief
    lessons: tuple[str, ...]  # the names of those in the brief
    lab: PracticeLab

    def draft(self) -> Draft:
        with self.lab:
            return self.write(self.lab, time.monotonic)

    def write(self, lab: Lab, clock: Callable[[], float]) -> Draft:
        brief = self.brief
        draft = self.ask(replace(brief, lab=lab, clock=clock))
        used = {
            "diagnosis": brief.diagnosis,
            "lessons": self.lessons,
            "fresh start": brief.fresh_start,
            "near miss": brief.near_miss,
        }
        return replace(
            draft,
            summary="; ".join(filter(None, [brief.near_miss, draft.summary])),
            method=(*draft.method, *(part for part, value in used.items() if value)),
            lessons=self.lessons,
        )
