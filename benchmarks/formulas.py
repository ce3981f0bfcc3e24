"""How often the embedded model's formulas are valid, and how often they help.

    python -m benchmarks.formulas [--trials 5] [--passes 1]

A trial starts from a template's v0. A pass asks for one batch for each of its formulas. A draft
becomes the parent if it scores higher on a few practice instances, and the last parent is scored
on fresh ones, beside v0 and the template's yardstick. Runs are real and confined.
"""

import argparse
import resource
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import mean, median
from threading import Event

from rsi.models.connect import connect
from rsi.propose.connect import ModelProposer
from rsi.propose.formulas import formulas_of
from rsi.propose.proposer import Brief, ProposalFailed
from rsi.runs.runner import Runner
from rsi.settings.proposer import ProposerSettings
from rsi.settings.solver import SolverSettings
from rsi.tasks.builtin import bin_packing, van_dispatch
from rsi.tasks.templates import TEMPLATES
from tests.scripted_model import MemoryAccount

SOLVER = SolverSettings(entry="solve.py:solve", workers=1)
PRACTICE, FRESH = range(12), range(1000, 1060)


class RationSpent(Exception):
    pass


@dataclass
class Rationed:
    model: object
    batches: int
    asked: int = 0
    name: str = "embedded"

    def complete(self, request):
        if not self.batches:
            raise RationSpent
        self.batches -= 1
        self.asked += request.choices
        return self.model.complete(request)


@dataclass
class Bench:
    task: object
    runner: Runner
    counts: Counter = field(default_factory=Counter)
    finals: list = field(default_factory=list)

    def score(self, tree, seeds):
        """The mean score, and whether every run was valid."""
        problems = [self.task.draw(seed) for seed in seeds]
        marks = [self.task.mark(p, self.runner.run(tree, p.instance).answer) for p in problems]
        return mean(mark.score for mark in marks), not any(mark.invalid for mark in marks)

    def trial(self, model, passes):
        parent = TEMPLATES[self.task.name].solver()
        rationed = Rationed(model, passes * len(formulas_of(parent, SOLVER.editable)))
        proposer = ModelProposer(rationed, ProposerSettings())
        brief = Brief("", {self.task.name: self.task.statement}, SOLVER)
        self.counts["batches"] += rationed.batches
        best, _ = self.score(parent, PRACTICE)
        with suppress(RationSpent):
            while True:
                with suppress(ProposalFailed):
                    draft = proposer.propose(parent, brief)
                    score, valid = self.score(draft.tree, PRACTICE)
                    helps = valid and score > best
                    self.counts.update(drafts=1, valid=valid, helpful=helps)
                    print(f"  {score:.3f} {'+' if helps else ' '} {draft.summary}", flush=True)
                    if helps:
                        parent, best = draft.tree, score
        self.counts["sampled"] += rationed.asked
        self.finals.append(self.score(parent, FRESH)[0])
        print(f"{self.task.name}: {self.finals[-1]:.4f} on fresh instances", flush=True)

    def report(self):
        template, finals = TEMPLATES[self.task.name], self.finals
        print(f"\n{self.task.name}: {dict(self.counts)}")
        print(f"  last parent: {min(finals):.3f} to {max(finals):.3f}, median {median(finals):.3f}")
        for name, tree in (("v0", template.solver()), template.yardstick):
            score, _ = self.score(tree, FRESH)
            above, level = sum(f > score for f in finals), finals.count(score)
            print(f"  {name} {score:.3f}: beaten in {above} and tied in {level} of {len(finals)}")


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--passes", type=int, default=1)
    options = parser.parse_args()
    with connect(ProposerSettings(), MemoryAccount(), Event()) as model:
        with Runner(SOLVER, [], Event()) as runner:
            benches = [Bench(module.TASK, runner) for module in (van_dispatch, bin_packing)]
            # The templates alternate, so that no trial finds its prompt already cached.
            for bench in benches * options.trials:
                bench.trial(model, options.passes)
            for bench in benches:
                bench.report()
        without_model = children_cpu_s()  # a child is counted once it has ended
    batches = sum(bench.counts["batches"] for bench in benches)
    print(f"\nmodel CPU: {(children_cpu_s() - without_model) / batches:.1f} s a batch")


if __name__ == "__main__":
    main()
