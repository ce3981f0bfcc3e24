"""The workspaces that are measured. Each but the first is large in one way."""

import json
import random
import subprocess
from dataclasses import dataclass

from rsi.loop.setup import Setup
from rsi.store.ledger import Ledger
from rsi.store.lineage import BRANCH
from rsi.store.publish import publish
from rsi.store.workspace import Workspace
from tests.chronicle import give_a_past

RUNS_A_ROUND = 500
SOLVED = 100  # instances
READING = "^(status|log|show|digest|report)"

SOLVER = """\
AIM = 0.0


POLISH = 0.0


OWN = 0.0


FINISH = 0.0


def solve(instance):
    quality = AIM + POLISH + OWN + FINISH
    if "text" in instance:
        return "yes" if float(instance["text"].split()[0]) < 0.1 + 0.7 * quality else "no"
    return {"quality": quality}
"""

TASKS = """\
import random
from functools import partial

from rsi import Invalid, Task


def generate(task, seed):
    return {"luck": task % 10 / 10 + random.Random(seed).gauss(0, 0.1)}


def grade(instance, answer):
    if not isinstance(answer, dict) or "quality" not in answer:
        raise Invalid("the answer has no quality")
    noise = random.Random(f"{instance} {answer}").gauss(0, 0.02)
    return 0.4 + answer["quality"] + instance["luck"] + noise


TASKS = [
    Task(f"task-{n}", f"Aim high at target {n}.", partial(generate, n), grade, failure_score=-2)
    for n in range(COUNT)
]
"""

FUNCTION = '''
def step_{0}(values, limit={1}):
    """The values under the limit, each with its running total."""
    total, kept = 0, []
    for place, value in enumerate(sorted(values)):
        if value < limit and place % 3 != {0} % 3:
            total += value * {1}
            kept.append((value, total))
    return kept

'''


@dataclass(frozen=True)
class Shape:
    title: str
    rounds: int = 10
    tasks: int = 1
    files: int = 1
    examples: int = 0
    ready: float = 0.6  # the share of past rounds with a verdict; at 0, v0 holds every run
    commands: str = ""  # a pattern for those that are measured


SHAPES = {
    "small": Shape("small"),
    "some-rounds": Shape("1,000 rounds", rounds=1_000, ready=1, commands=READING),
    "rounds": Shape("10,000 rounds", rounds=10_000),
    "stalled": Shape("10,000 rounds, no keep", rounds=10_000, ready=0),
    "tasks": Shape("1,000 tasks", tasks=1_000),
    "files": Shape("2,000 files", files=2_000),
    "few-examples": Shape("100 examples", examples=100),
    "examples": Shape("100,000 examples", examples=100_000),
}


def write_sources(shape, folder):
    """What a user would bring. Returns the options that `rsi init` needs."""
    rng, solver = random.Random(0), folder / "solver"
    solver.mkdir(parents=True, exist_ok=True)
    (solver / "solve.py").write_text(SOLVER)
    for number in range(1, shape.files):
        path = solver / f"package_{number % 10}" / f"part_{number % 70}" / f"module_{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(FUNCTION.format(n, rng.randrange(10**6)) for n in range(10)))
    if not shape.examples:
        (folder / "tasks.py").write_text(TASKS.replace("COUNT", str(shape.tasks)))
        _write_lines(folder / "some.jsonl", ({"luck": rng.random()} for _ in range(SOLVED)))
        _write_lines(folder / "answers.jsonl", [{"quality": 1}] * SOLVED)
        return ["--solver", solver, "--tasks", folder / "tasks.py"]
    texts = [f"{rng.random():.6f} {rng.randbytes(80).hex(' ', 4)}" for _ in range(shape.examples)]
    rows = [f"{text},yes\n" for text in texts]
    (folder / "all.csv").write_text("".join(["text,label\n", *rows]))
    _write_lines(folder / "all.jsonl", ({"text": text, "label": "yes"} for text in texts))
    (folder / "some.csv").write_text("".join(["text,label\n", *rows[:SOLVED]]))
    _write_lines(folder / "answers.jsonl", ["yes"] * shape.examples)
    return ["--solver", solver, "--data", folder / "all.csv"]


def age(root, shape):
    """Give a new workspace its past: in the ledger, in git and in the snapshot."""
    workspace = Workspace(root)
    past = {"tasks": max(shape.tasks, 12)}
    if not shape.ready:
        past = {"tasks": shape.tasks, "conditions": Setup.load(workspace).conditions}
    give_a_past(workspace, shape.rounds, runs=RUNS_A_ROUND, ready=shape.ready, **past)
    with Ledger(workspace, writable=True) as ledger:
        _commit_generations(root, ledger)
        publish(workspace, ledger)


def _commit_generations(root, ledger):
    """In one git process, where publishing would start ten for each."""
    first, *kept = ledger.generations.all()
    stream, parent = [f"reset {BRANCH}\nfrom {first.commit}\n".encode()], first
    for each in kept:
        who = f"rsi <rsi@localhost> {each.at.timestamp():.0f} +0000\ndata 0\n"
        stream.append(f"commit {BRANCH}\nmark :{each.number}\ncommitter {who}".encode())
        before = ledger.trees.load(parent.tree)
        for path, file in ledger.trees.load(each.tree).changes_since(before).items():
            entry = f"M {file.mode} inline solver/{path}\ndata {len(file.data)}\n"
            stream.append(entry.encode() + file.data)
        stream.append(f"tag {each.tag}\nfrom :{each.number}\ntagger {who}".encode())
        stream.append(f"get-mark :{each.number}\n".encode())
        parent = each
    command = ["git", "-C", root, "fast-import", "--quiet"]
    commits = subprocess.check_output(command, input=b"".join(stream)).decode().split()
    with ledger.database.transaction():
        for generation, commit in zip(kept, commits, strict=True):
            ledger.generations.set_commit(generation, commit)


def _write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
