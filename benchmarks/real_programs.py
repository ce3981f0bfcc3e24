"""`rsi.climb` beside keep-the-top-3, on real programs.

    python -m benchmarks.real_programs [--trials 8] [--budget 600] [--noise SD] [SOLVER ...]

Both policies start from the same solver and draw the same recorded proposals in the same order.
Merges are real, runs are real and confined, and each result is judged on fresh instances.
With --noise, the policies see each score through that much simulated noise, and the judge does not.
"""

import argparse
import itertools
import random
import tomllib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from statistics import fmean, stdev
from threading import Event

import rsi
from rsi.propose.pieces import marked_pieces
from rsi.runs.runner import Runner
from rsi.settings.solver import SolverSettings
from rsi.tasks.suite import load_suite
from rsi.tasks.templates import TEMPLATES
from rsi.trees.merge import cherry_pick
from rsi.trees.tree import Tree

RECORDED = Path(__file__).parent / "recorded"
SOLVERS = {
    "ruin-recreate": lambda: Tree.read(RECORDED / "ruin-recreate"),
    "van-dispatch": TEMPLATES["van-dispatch"].solver,
}
TASK = "van-dispatch"
PROPOSAL_COST = 4  # in runs
FRESH = range(2**30, 2**30 + 150)


class Scores:
    def __init__(self, runner, noise=0.0):
        self._noise, self._rng = noise, random.Random(0)
        self._runner, self._task = runner, load_suite(TASK, RECORDED).tasks[TASK]
        self._draw = lru_cache(256)(self._task.draw)

    def run(self, solver, _task, seed):
        problem = self._draw(seed)
        execution = self._runner.run(solver, problem.instance)
        score = self._task.mark(problem, execution.answer).score if execution.status == "ok" else 0
        return score + self._rng.gauss(0, self._noise)

    def mean(self, solver, seeds):
        return fmean(self.run(solver, TASK, seed) for seed in seeds)


def shuffled_formulas(name, seed):
    """Each with the region that it was written for."""
    regions = tomllib.loads((RECORDED / f"{name}.toml").read_text())
    formulas = [(region, each) for region, listed in regions.items() for each in listed]
    random.Random(seed).shuffle(formulas)
    return formulas


@dataclass
class Recording:
    """Plays back formulas, each as an edit of whichever parent it is given."""

    formulas: itertools.cycle
    parents: dict = field(default_factory=dict)

    @classmethod
    def of(cls, name, seed):
        return cls(itertools.cycle(shuffled_formulas(name, seed)))

    def propose(self, parent):
        region, expression = next(self.formulas)
        [piece] = [piece for piece in marked_pieces(parent, ["*"]) if piece.name == region]
        child = piece.filled(parent, [f"    return {expression}"])
        self.parents[child.id] = parent
        return child

    def merge(self, base, proposal):
        return cherry_pick(base, self.parents[proposal.id], proposal)


def climb(start, recording, scores, budget, seed):
    result = rsi.climb(
        start,
        recording.propose,
        scores.run,
        [TASK],
        budget=budget,
        proposal_cost=PROPOSAL_COST,
        merge=recording.merge,
        seed=seed,
    )
    return result.generations[-1], result.gain


def top_three(instances):
    """Score each proposal once on the same few instances, and breed from the best three."""

    def policy(start, recording, scores, budget, seed):
        rng = random.Random(seed)
        seeds = rng.sample(range(2**30), instances)
        ranked = [(first := scores.mean(start, seeds), start)]
        for _ in range((budget - instances) // (instances + PROPOSAL_COST)):
            child = recording.propose(rng.choice(ranked)[1])
            ranked.append((scores.mean(child, seeds), child))
            ranked = sorted(ranked, key=lambda scored: -scored[0])[:3]
        return ranked[0][1], ranked[0][0] - first

    return policy


POLICIES = {"rsi": climb, "top-3, 4 runs": top_three(4), "top-3, 12 runs": top_three(12)}


def with_error(values):
    return f"{fmean(values):+.3f} ± {stdev(values) / len(values) ** 0.5:.3f}"


def compare(name, scores, judge, trials, budget):
    start = SOLVERS[name]()
    baseline = fmean(judge.mean(start, FRESH) for _ in range(3))
    print(f"\n{name} starts at {baseline:.3f}\n{'':16}{'true gain':18}claimed less true")
    for label, policy in POLICIES.items():
        gains, overclaims = [], []
        for seed in range(trials):
            final, claimed = policy(start, Recording.of(name, seed), scores, budget, seed)
            gains.append(judge.mean(final, FRESH) - baseline)
            overclaims.append(claimed - gains[-1])
        print(f"{label:16}{with_error(gains):18}{with_error(overclaims)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solvers", nargs="*", default=list(SOLVERS))
    parser.add_argument("--trials", type=int, default=8)
    parser.add_argument("--budget", type=int, default=600)
    parser.add_argument("--noise", type=float, default=0)
    options = parser.parse_args()
    with Runner(SolverSettings(workers=1), [], Event()) as runner:
        for name in options.solvers:
            seen = Scores(runner, options.noise)
            compare(name, seen, Scores(runner), options.trials, options.budget)


if __name__ == "__main__":
    main()
