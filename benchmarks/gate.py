"""The gate's error rates and runs, on simulated solvers whose true gain is known.

    python -m benchmarks.gate [--trials N]

Run it from the checkout: the worlds are those of tests/stats/worlds.py.
"""

import argparse
import statistics
from collections.abc import Iterator
from dataclasses import replace

import rsi
from tests.stats import worlds
from tests.stats.worlds import DETERMINISTIC, NOISY_WORLDS, PLAIN, World, kept, runs, verdicts

GAINS = (-0.08, 0.0, 0.05, 0.10)
OLDER = ["t20", "t21", "t22"]


def cell(some: list) -> str:
    return f"{kept(some):.1%}, {runs(some):.0f}"


def by_world(trials: int) -> Iterator[str]:
    yield "| world: kept, runs | " + " | ".join(f"{gain:+.2f}" for gain in GAINS) + " |"
    yield "| --- " * (len(GAINS) + 1) + "|"
    rows = [
        ("normal, two-look rule", PLAIN, trials, {"options": {"rule": "two-look"}}),
        *((name, world, trials, {}) for name, world in NOISY_WORLDS.items()),
        ("normal, pool of 24", PLAIN, trials, {"pool": 24}),
        ("200 tasks", replace(PLAIN, n_tasks=200), trials // 2, {}),
    ]
    for name, world, most, options in rows:
        # The false-keep rate is the promise, so it gets the most trials.
        cells = [cell(verdicts(world, g, most // 4 if g else most, **options)) for g in GAINS]
        yield f"| {name} | {' | '.join(cells)} |"


def by_case(trials: int) -> Iterator[str]:
    few = trials // 4

    def riskier(shape: str) -> list:
        wild = World(run_sd=0.4, shape=shape)
        return [rsi.judge(wild.solver(s), worlds.filled(PLAIN, s)[1]) for s in range(trials)]

    cases = {
        "no gain, one pool for 100 candidates": lambda: [
            verdict for s in range(trials // 100) for verdict in worlds.one_pool(PLAIN, s, 100)[0]
        ],
        "no gain, after a drift of +0.15": lambda: [
            worlds.after_drift(seed, 0.15) for seed in range(trials)
        ],
        "no gain, differences of sd 0.02, no other noise": lambda: verdicts(
            DETERMINISTIC, 0, trials, wobble=0.02
        ),
        "+0.01, likewise": lambda: verdicts(DETERMINISTIC, 0.01, few, wobble=0.02),
        "no gain, 1.5 times the noise": lambda: riskier("normal"),
        "no gain, 1.5 times the noise, as new rare crashes": lambda: riskier("crashes"),
        "no gain, 70% of the cost": lambda: verdicts(PLAIN, 0, few, cost=0.7),
        "-0.05, 70% of the cost": lambda: verdicts(PLAIN, -0.05, trials // 2, cost=0.7),
        "+0.10, with an unchanged older set": lambda: verdicts(
            PLAIN, 0.1, few, options={"older": OLDER}, by_task=dict.fromkeys(OLDER, -0.1)
        ),
        "+0.30, but -0.70 on one task": lambda: verdicts(PLAIN, 0.3, few, by_task={"t3": -1.0}),
    }
    yield "| case | kept, runs |\n| --- | --- |"
    for name, judged in cases.items():
        yield f"| {name} | {cell(judged())} |"
    loss = statistics.fmean(map(worlds.loss_after_cheaper_keeps, range(trials // 20)))
    yield f"\nTwenty cheaper candidates, each 0.02 worse, end {loss:.3f} below the start."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000, help="at no gain; 100 or more")
    trials = max(parser.parse_args().trials, 100)
    for table in (by_world, by_case):
        for line in table(trials):
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
