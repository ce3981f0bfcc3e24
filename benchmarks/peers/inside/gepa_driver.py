"""Runs GEPA's `optimize_anything` on the job.json of the working folder."""

import json
from pathlib import Path
from urllib.request import Request, urlopen

from gepa import optimize_anything as gepa
from gepa.strategies.proposal_sampling import SameParentSampling

from benchmarks.peers.inside.scoring import counted_score

JOB = json.loads(Path("job.json").read_text())


def ask(prompt):
    """In place of LiteLLM, which is an optional extra and would only add to GEPA's overhead."""
    body = {"model": "scripted", "messages": [{"role": "user", "content": prompt}]}
    with urlopen(Request(f"{JOB['url']}/chat/completions", json.dumps(body).encode())) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]


def program_of(candidate):
    return "\n".join([*(candidate[name] for name in JOB["components"]), JOB["rest"]])


def evaluate(candidate, example):
    score = counted_score(JOB["task"], program_of(candidate), example)
    return score, {"score": score}


def configure(minibatch=None, merges=0, siblings=0, **engine):
    return gepa.GEPAConfig(
        engine=gepa.EngineConfig(
            seed=JOB["seed"],
            max_metric_calls=JOB["runs"],
            max_candidate_proposals=JOB["proposals"] // (siblings or 1),  # it counts iterations
            sampling_strategy=SameParentSampling(siblings) if siblings else None,
            **engine,
        ),
        reflection=gepa.ReflectionConfig(reflection_lm=ask, reflection_minibatch_size=minibatch),
        merge=gepa.MergeConfig(max_merge_invocations=merges) if merges else None,
    )


def main():
    result = gepa.optimize_anything(
        JOB["components"],
        evaluator=evaluate,
        dataset=JOB["training"],
        valset=JOB["validation"],
        objective=JOB["statement"],
        config=configure(**JOB["settings"]),
    )
    with Path("scored.jsonl").open("w") as scored:
        for candidate, mean in zip(result.candidates, result.val_aggregate_scores, strict=True):
            print(json.dumps([program_of(candidate), mean]), file=scored)
    Path("best.py").write_text(program_of(result.best_candidate))


if __name__ == "__main__":
    main()
