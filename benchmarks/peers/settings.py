"""The settings that are tried for each tool.

`instances` is how many fixed instances score a program: OpenEvolve's evaluation, or GEPA's
validation set. Neither tool has a default for it.
"""

EXPLOIT = {"num_islands": 1, "exploration_ratio": 0, "exploitation_ratio": 1}
GREEDY = {"candidate_selection_strategy": "current_best"}
MERGING = {"by_region": True, "merges": 50}

CANDIDATES = {
    "rsi": [
        {"edits": "blocks"},
        {"edits": "regions"},
    ],
    "openevolve": [
        *({"instances": n, "archive_size": 3} | EXPLOIT for n in (4, 8, 16, 32)),
        *({"instances": n, "archive_size": 1} | EXPLOIT for n in (4, 8, 16)),
    ],
    "gepa": [
        *({"instances": n, "minibatch": m} | GREEDY for n in (4, 8, 16) for m in (1, 3)),
        {"instances": 8, "minibatch": 1, "candidate_selection_strategy": "top_k_pareto"},
        {"instances": 8, "minibatch": 1, "siblings": 4} | GREEDY,
        {"instances": 8, "minibatch": 1} | MERGING,
        {"instances": 8, "minibatch": 1} | MERGING | GREEDY,
    ],
}


def defaults(best):
    """A tool's own settings, with as many instances as suit its best."""
    return {key: value for key, value in best.items() if key == "instances"}
