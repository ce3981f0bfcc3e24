"""OpenEvolve's evaluator: the mean score on a fixed set of instances."""

import json
from pathlib import Path
from statistics import fmean

from benchmarks.peers.inside.scoring import counted_score


def evaluate(program_path, task, seeds):
    program = Path(program_path).read_text()
    mean = fmean(counted_score(task, program, seed) for seed in seeds)
    with Path("scored.jsonl").open("a") as scored:
        print(json.dumps([program, mean]), file=scored)
    return {"combined_score": mean}
