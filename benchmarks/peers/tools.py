"""Each tool, set up as its user would, and what it says at the end."""

import json
import random
import re
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from git import Repo

from benchmarks.peers import processes
from benchmarks.peers.environments import python_of
from benchmarks.peers.model import REPLY_TOKENS
from benchmarks.peers.problems import FRESH, INSIDE, Problem
from rsi.store.workspace import Workspace

USD_PER_PROPOSAL = 2**-10  # sums of it are exact
TRAINING_INSTANCES = 300


@dataclass(frozen=True)
class Job:
    problem: Problem
    seed: int
    url: str
    folder: Path  # it holds the starting solver, as solve.py

    def instances(self, purpose, count):
        return random.Random(f"{purpose} {self.seed}").sample(range(FRESH.start), count)


@dataclass(frozen=True)
class Result:
    kept: list[str]  # the start, then each program that the tool came to hold as its best
    claimed: float
    runs: int
    usage: processes.Usage


def run_rsi(job, **proposer):
    rsi, problem, workspace = (
        [sys.executable, "-m", "rsi"],
        job.problem,
        Workspace(job.folder / "work"),
    )
    start = ["--solver", "solve.py", "--tasks", problem.suite]
    processes.run([*rsi, "init", workspace.root, *start], job.folder)
    settings = tomlkit.parse((path := workspace.root / "rsi.toml").read_text())
    settings["proposer"] = proposer | {
        "kind": "openai",
        "model": "scripted",
        "base_url": job.url,
        "max_tokens": REPLY_TOKENS,
        "usd_per_mtok_in": 0,
        "usd_per_mtok_out": USD_PER_PROPOSAL / REPLY_TOKENS * 1e6,
    }
    settings["budget"] = {
        "runs_per_round": problem.runs,
        "usd_per_round": problem.proposals * USD_PER_PROPOSAL,
    }
    path.write_text(tomlkit.dumps(settings))
    usage = processes.run([*rsi, "-C", workspace.root, "run"], job.folder)

    generations = json.loads((workspace.root / "results/generations.json").read_text())[
        "generations"
    ]
    kept = [Repo(workspace.root).git.show(f"{each['tag']}:solver/solve.py") for each in generations]
    claimed = generations[-1]["rescores"][-1]["gain"] if len(generations) > 1 else 0.0
    with closing(sqlite3.connect(workspace.ledger)) as ledger:
        [runs] = ledger.execute("SELECT count(*) FROM runs").fetchone()
    return Result(kept, claimed, runs, usage)


def run_openevolve(job, instances, **database):
    problem = job.problem
    config = {
        "max_iterations": min(problem.proposals, problem.runs // instances - 1),
        "random_seed": job.seed,
        "llm": {"primary_model": "scripted", "api_base": job.url, "api_key": "none"},
        "prompt": {"system_message": problem.statement},
        "database": database,
        "evaluator": {
            "evaluator_args": {"task": problem.task, "seeds": job.instances("scoring", instances)}
        },
    }
    (job.folder / "config.yaml").write_text(json.dumps(config))
    command = [python_of("openevolve"), "-m", "openevolve.cli", "--config", "config.yaml"]
    usage = processes.run([*command, "solve.py", INSIDE / "openevolve_evaluator.py"], job.folder)
    return peers_result(job.folder, "openevolve_output/best/best_program.py", usage)


def run_gepa(job, instances, by_region=False, **settings):
    """Its merge joins components, so `by_region` gives it each marked function as one."""
    problem = job.problem
    *parts, rest = (
        re.split(r"(?<=# rsi:end\n)", problem.start) if by_region else (problem.start, "")
    )
    order = {
        "components": {f"part {place}": part for place, part in enumerate(parts)},
        "rest": rest,
        "task": problem.task,
        "statement": problem.statement,
        "training": job.instances("training", TRAINING_INSTANCES),
        "validation": job.instances("scoring", instances),
        "runs": problem.runs,
        "proposals": problem.proposals,
        "seed": job.seed,
        "url": job.url,
        "settings": settings,
    }
    (job.folder / "job.json").write_text(json.dumps(order))
    usage = processes.run([python_of("gepa"), INSIDE / "gepa_driver.py"], job.folder)
    return peers_result(job.folder, "best.py", usage)


def peers_result(folder, best, usage):
    """A peer keeps whatever beats its best score so far, and claims the rise in that score."""
    records = []
    for line in (folder / "scored.jsonl").read_text().splitlines():
        program, score = json.loads(line)
        if not records or score > records[-1][1]:
            records.append((program, score))
    programs, scores = zip(*records, strict=True)
    if programs[-1] != (folder / best).read_text():
        raise ValueError(f"{folder / best} is not the program that scored best")
    return Result(list(programs), scores[-1] - scores[0], (folder / "runs").stat().st_size, usage)


TOOLS = {"rsi": run_rsi, "openevolve": run_openevolve, "gepa": run_gepa}
