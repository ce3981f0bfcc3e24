"""The whole loop on a simulated plateau, and how soon it sees a real gain afterwards.

    python -m benchmarks.climb [--loops 4] [--rounds 300] [--budget 3000]

Run it from the checkout: the proposals are those of tests/stats/landscapes.py.
"""

import argparse

from tests.stats.landscapes import Landscape, Loop, usual

GAIN = 0.10
WITHIN = 3  # rounds
TRIES = 25  # from the end of each plateau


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
        recoveries += sum(loop.recovers(GAIN, 1000 * seed + n + 99, WITHIN) for n in range(TRIES))
    print(f"{keeps} false keeps in {options.loops * options.rounds} rounds on a plateau")
    print(f"then {GAIN:+} kept within {WITHIN} rounds: {recoveries} of {options.loops * TRIES}")


if __name__ == "__main__":
    main()
