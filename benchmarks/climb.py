"""The whole loop on a simulated plateau, and how soon it sees a real gain afterwards.

    python -m benchmarks.climb [--loops 4] [--rounds 300] [--budget 3000]

Run it from the checkout: the proposals are those of tests/stats/landscapes.py.
"""

import argparse
import copy
import itertools

from tests.stats.landscapes import Change, Landscape, Loop, usual

GAIN = 0.10
WITHIN = 3  # rounds
TRIES = 25  # from the end of each plateau


def recovers(loop: Loop, seed: int) -> bool:
    """One proposal that truly helps comes among the others, and is never made again."""
    fork = Loop(Landscape(itertools.chain([Change(GAIN)], usual(seed, helpful=0)), seed=seed))
    fork.budget, fork.practice, fork.pool = copy.deepcopy((loop.budget, loop.practice, loop.pool))
    return any((fork.play() or 0) > GAIN / 2 for _ in range(WITHIN))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--budget", type=int, default=3000)
    options = parser.parse_args()
    keeps = recoveries = 0
    for seed in range(options.loops):
        loop = Loop(Landscape(usual(seed, helpful=0), seed=seed), options.budget)
        keeps += sum(loop.play() is not None for _ in range(options.rounds))
        recoveries += sum(recovers(loop, (seed + 1) * 1000 + n) for n in range(TRIES))
    print(f"{keeps} false keeps in {options.loops * options.rounds} rounds on a plateau")
    print(f"then {GAIN:+} kept within {WITHIN} rounds: {recoveries} of {options.loops * TRIES}")


if __name__ == "__main__":
    main()
