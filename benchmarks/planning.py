"""The planning suite's figures: time for a pair, the audit, the baselines and the template.

python -m benchmarks.planning [PAIRS_OF_EACH_FAMILY]
"""

import sys
import time
from collections import defaultdict
from random import Random
from statistics import mean

from benchmarks.tasks import loaded
from rsi.tasks.planning.baselines import BASELINES
from rsi.tasks.planning.conditions import plannings, probes
from rsi.tasks.planning.families import FAMILIES
from rsi.tasks.planning.grader import failure_of
from rsi.tasks.planning.pairs import generate
from rsi.tasks.planning.problem import as_instance
from rsi.tasks.templates import TEMPLATES


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def timed_pairs(count):
    row("family", "mean ms", "most ms", "steps", "cost", "solutions", "equal solutions")
    for family in FAMILIES:
        pairs, times = [], []
        for seed in range(count):
            start = time.process_time()
            pairs.append(generate(family, seed))
            times.append(1000 * (time.process_time() - start))
            probes(pairs[-1], Random(seed))
        both = [(pair.familiar.profile, pair.withheld.profile) for pair in pairs]
        familiar, withheld = zip(*both, strict=True)
        row(
            f"`{family}`",
            f"{mean(times):.0f}",
            f"{max(times):.0f}",
            f"{mean(each.length for each in familiar):.1f}",
            f"{mean(each.cost for each in familiar):.1f}",
            ", ".join(f"{mean(p.solutions for p in side):.1f}" for side in (familiar, withheld)),
            f"{mean(one.solutions == other.solutions for one, other in both):.0%}",
        )
        yield from pairs


def as_answerer(tree):
    solve = loaded(tree)
    return lambda problem, handbook, rng: solve(as_instance(problem, handbook))


def main(count):
    pairs, template = list(timed_pairs(count)), TEMPLATES["planning"]
    name, yardstick = template.yardstick
    answerers = {**BASELINES, "v0": as_answerer(template.solver()), name: as_answerer(yardstick)}
    print()
    row("answerer", "look-up", "familiar", "withheld")
    for name, answer in answerers.items():
        rng, passed = Random(name), defaultdict(list)
        for number, pair in enumerate(pairs):
            for condition, asked in plannings(pair, Random(number)).items():
                plan = answer(asked.problem, asked.handbook, rng)
                passed[condition].append(failure_of(asked.problem, plan) is None)
        row(name, *(f"{mean(own):.0%}" for own in passed.values()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
