"""Which trials are played: a search for settings, the reported trials, and those for overhead."""

from dataclasses import replace
from statistics import fmean

from benchmarks.peers.problems import PROBLEMS
from benchmarks.peers.settings import CANDIDATES, defaults

FIRST_TUNING_SEED = 1000  # the reported trials count from 0
# Trials of each setting. The cheaper a tool is to run on a problem, the more it gets.
TUNING = {
    "landscape": {"rsi": 2, "openevolve": 6, "gepa": 12},
    "van-dispatch": {"rsi": 2, "openevolve": 3, "gepa": 3},
    "ruin-recreate": {"rsi": 2, "openevolve": 2, "gepa": 2},
}
REPORTED = {
    "landscape": {"rsi": 8, "openevolve": 16, "gepa": 16},
    "null": {"rsi": 5, "openevolve": 16, "gepa": 16},
    "van-dispatch": {"rsi": 8, "openevolve": 8, "gepa": 8},
    "ruin-recreate": {"rsi": 6, "openevolve": 6, "gepa": 6},
}
OVERHEAD_REPEATS = 3


def best_settings(book, name, tool):
    """Those with the highest true gain. A user cannot know that nothing will help."""
    name = "landscape" if name == "null" else name
    problem, keys = PROBLEMS[name], {"stage": "tuning", "problem": name, "tool": tool}
    seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + TUNING[name][tool])

    def gain(settings):
        return fmean(book.play(problem, **keys, settings=settings, seed=s)["true"] for s in seeds)

    return max(CANDIDATES[tool], key=gain)


def measure(book, name, tool):
    problem, best = PROBLEMS[name], best_settings(book, name, tool)
    for seed in range(REPORTED[name][tool]):
        for stage, settings in {"defaults": defaults(best), "best": best}.items():
            book.play(problem, stage=stage, problem=name, tool=tool, settings=settings, seed=seed)


def measure_overhead(book, tool):
    """Budgets that tell apart the cost of starting, of a run and of a proposal."""
    many_runs = 1000 if tool == "rsi" else 8000
    for seed in range(OVERHEAD_REPEATS):
        for runs, proposals in [(200, 10), (many_runs, 10), (700, 100)]:
            share = runs // (proposals + 1)
            settings = {
                "rsi": {},
                "openevolve": {"instances": share},
                "gepa": {"instances": share, "minibatch": min(share // 3, 100)},
            }[tool]
            problem = replace(PROBLEMS["landscape"], runs=runs, proposals=proposals)
            keys = {"stage": "overhead", "problem": "overhead", "tool": tool}
            book.play(problem, **keys, budget=[runs, proposals], settings=settings, seed=seed)
