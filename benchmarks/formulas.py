"""How often the embedded model's formulas are valid and help, with a diagnosis and without.

    python -m benchmarks.formulas [--trials 5] [--passes 1] [--minutes M] [--record FILE]

A trial starts from a template's v0. A pass asks for one batch for each of its formulas. A draft
becomes the parent if it scores higher on a few practice instances, and the last parent is scored
on fresh ones, beside v0 and the template's yardstick. Runs are real and confined.

The diagnosis is of the parent's runs, and goes where the prompt has the operator's steer.
`--record` saves every formula written for van-dispatch, usable or not, in the order written.
"""

import argparse
import json
import math
import re
import resource
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from threading import Event

from rsi.loop.evidence.diagnosis import diagnose
from rsi.models.connect import connect
from rsi.propose.connect import ModelProposer
from rsi.propose.formulas import formulas_of
from rsi.propose.proposer import Brief, ProposalFailed
from rsi.runs.runner import Runner
from rsi.settings.proposer import ProposerSettings
from rsi.settings.solver import SolverSettings
from rsi.store.runs import StoredRun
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
    written: dict
    asked: int = 0
    name: str = "embedded"

    def complete(self, request):
        if not self.batches:
            raise RationSpent
        self.batches -= 1
        self.asked += request.choices
        reply = self.model.complete(request)
        [region] = re.findall(r"better formula for `(.+?)`", request.messages[0].content)
        self.written[region] += map(str.strip, reply.texts)
        return reply


@dataclass
class Bench:
    task: object
    runner: Runner
    diagnosed: bool
    written: dict  # each region's formulas
    counts: Counter = field(default_factory=Counter)
    finals: list = field(default_factory=list)

    @property
    def name(self):
        return f"{self.task.name}, {'with' if self.diagnosed else 'without'} the diagnosis"

    def run(self, tree, seed):
        problem = self.task.draw(seed)
        mark = self.task.mark(problem, self.runner.run(tree, problem.instance).answer)
        status, error = "invalid" if mark.invalid else "ok", mark.invalid or ""
        return StoredRun("practice", tree.id, self.task.name, seed, status, mark.score, 0, 0, error)

    def diagnosis(self, tree, seeds):
        return diagnose([self.run(tree, seed) for seed in seeds], reference=1)

    def trial(self, model, passes):
        parent = TEMPLATES[self.task.name].solver()
        batches = passes * len(formulas_of(parent, SOLVER.editable))
        rationed = Rationed(model, batches, self.written)
        proposer = ModelProposer(rationed, ProposerSettings())
        self.counts["batches"] += batches
        best = self.diagnosis(parent, PRACTICE)
        with suppress(RationSpent):
            while True:
                steer = best.text if self.diagnosed else ""
                brief = Brief("", {self.task.name: self.task.statement}, SOLVER, steer)
                with suppress(ProposalFailed):
                    draft = proposer.propose(parent, brief)
                    found = self.diagnosis(draft.tree, PRACTICE)
                    helps = not found.causes and found.score > best.score
                    self.counts.update(drafts=1, valid=not found.causes, helpful=helps)
                    print(
                        f"  {found.score:.3f} {'+' if helps else ' '} {draft.summary}", flush=True
                    )
                    if helps:
                        parent, best = draft.tree, found
        self.counts["sampled"] += rationed.asked
        self.finals.append(self.diagnosis(parent, FRESH).score)
        print(f"{self.name}: {self.finals[-1]:.4f} on fresh instances", flush=True)

    def report(self):
        template, finals = TEMPLATES[self.task.name], self.finals
        print(f"\n{self.name}: {dict(self.counts)}")
        print(f"  last parent: {min(finals):.3f} to {max(finals):.3f}, median {median(finals):.3f}")
        for name, tree in (("v0", template.solver()), template.yardstick):
            score = self.diagnosis(tree, FRESH).score
            above, level = sum(f > score for f in finals), finals.count(score)
            print(f"  {name} {score:.3f}: beaten in {above} and tied in {level} of {len(finals)}")


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def record(path, model, written):
    lines = [f"# Written by {model} in benchmarks/formulas.py: every whole reply, in order."]
    for region, formulas in written.items():
        quoted = (f"    {json.dumps(formula, ensure_ascii=False)}," for formula in formulas)
        lines += [f"{region} = [", *quoted, "]"]
    path.write_text("\n".join(lines) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--passes", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=math.inf, help="drop trials to fit")
    parser.add_argument("--record", type=Path)
    options = parser.parse_args()
    deadline, longest = time.monotonic() + 60 * options.minutes, 0
    with connect(ProposerSettings(), MemoryAccount(), Event()) as model:
        with Runner(SOLVER, [], Event()) as runner:
            tasks = (van_dispatch.TASK, bin_packing.TASK)
            written = {task.name: defaultdict(list) for task in tasks}
            benches = [
                Bench(task, runner, told, written[task.name])
                for told in (False, True)
                for task in tasks
            ]
            for _ in range(options.trials):
                if (start := time.monotonic()) + longest > deadline:
                    break
                # The templates alternate, so that no trial finds its prompt already cached.
                for bench in benches:
                    bench.trial(model, options.passes)
                    if options.record:
                        record(options.record, model.name, written[van_dispatch.TASK.name])
                longest = max(longest, time.monotonic() - start)
            for bench in benches:
                bench.report()
        without_model = children_cpu_s()  # a child is counted once it has ended
    batches = sum(bench.counts["batches"] for bench in benches)
    print(f"\nmodel CPU: {(children_cpu_s() - without_model) / batches:.1f} s a batch")


if __name__ == "__main__":
    main()
