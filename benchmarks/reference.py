"""The reference run: the embedded model improves two templates, which then meet public instances.

    python -m benchmarks.reference FOLDER [--for 20m]

The two loops run side by side, each on a core of its own. A workspace that is in FOLDER already is
only measured. The records and figures go to results/reference.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rsi.loop.control import Control
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.operate.rescore import score
from rsi.operate.solve import pick_task, solve
from rsi.store.runs import Purpose
from rsi.store.workspace import Workspace
from rsi.tasks.builtin.bin_packing import lower_bound
from rsi.tasks.files import read_instances
from rsi.tasks.templates import TEMPLATES
from rsi.trees.tree import Tree

ROOT = Path(__file__).parents[1]
DATA, RESULTS = ROOT.parent / "shared/data", ROOT / "results/reference"
NAMES = ("van-dispatch", "bin-packing")
PACKING_FILES = ("binpack1.txt", "binpack3.txt", "weibull5k_funsearch.json", "weibull1k_eoh.json")
FRESH_INSTANCES = 1000


def play(root: Path, duration: str, core: int) -> None:
    rsi = ["taskset", "-c", str(core), sys.executable, "-m", "rsi"]
    subprocess.run([*rsi, "init", root, "--template", root.name], check=True)
    with (root / "rsi.toml").open("a") as settings:
        settings.write("\n[budget]\nminutes_per_round = 4\n")
    subprocess.run([*rsi, "-C", root, "check"], check=True)  # fetches the model
    subprocess.run([*rsi, "-C", root, "run", "--for", duration], check=True)


def published(path: Path, quantity: str) -> float:
    with (DATA / "expected.csv").open(newline="") as file:
        values = {(row["file"], row["quantity"]): row["value"] for row in csv.DictReader(file)}
    return float(values[str(path.relative_to(DATA)), quantity])


def objective(setup: Setup, tree: Tree, path: Path) -> float:
    marks = list(solve(setup, Control(), tree, pick_task(setup.suite, None), path))
    assert all(mark.appraisal.valid for mark in marks), marks
    return sum(mark.appraisal.objective for mark in marks)


def routing_costs(setup: Setup, solvers: dict[str, Tree]) -> Iterator[tuple[str, dict]]:
    for path in sorted((DATA / "cvrp").glob("*.vrp")):
        costs = {name: objective(setup, tree, path) for name, tree in solvers.items()}
        yield path.stem, costs | {"best known": published(path, "best_known_cost")}


def excess_bins(setup: Setup, solvers: dict[str, Tree]) -> Iterator[tuple[str, dict]]:
    """In per cent of the L1 bound."""
    for path in (DATA / "binpack" / name for name in PACKING_FILES):
        instances = read_instances(pick_task(setup.suite, None), path)
        bound = sum(lower_bound(named.instance) for named in instances)
        excess = {
            name: round(100 * (objective(setup, tree, path) / bound - 1), 2)
            for name, tree in solvers.items()
        }
        yield path.stem, excess | {"FunSearch": published(path, "published_excess_pct_funsearch")}


def measure(workspace: Workspace) -> dict:
    setup, name = Setup.load(workspace), workspace.root.name
    with writing(workspace, Control()) as ledger:
        generations = ledger.generations.all()
        solvers = {each.tag: ledger.trees.load(each.tree) for each in generations}
        solvers |= [TEMPLATES[name].yardstick]
        trees = list(solvers.values())
        totals = score(setup, ledger, Control(), trees, Purpose.COMPARE, FRESH_INSTANCES)
    public = routing_costs if name == "van-dispatch" else excess_bins
    return {
        "fresh": {
            solver: {"score": total.score, "gain": total.gain, "interval": total.interval}
            for solver, total in zip(solvers, totals, strict=True)
        },
        "public": dict(public(setup, solvers)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--for", dest="duration", default="20m")
    arguments, cores = parser.parse_args(), sorted(os.sched_getaffinity(0))
    roots = [arguments.folder.resolve() / name for name in NAMES]
    unplayed = [root for root in roots if not root.exists()]
    with ThreadPoolExecutor() as threads:
        list(threads.map(play, unplayed, [arguments.duration] * 2, [cores[0], cores[-1]]))
    for workspace in map(Workspace, roots):
        (folder := RESULTS / workspace.root.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(workspace.record, folder)
        diff = ["git", "-C", workspace.root, "diff", "v0", "HEAD", "--", "solver"]
        (folder / "solver.diff").write_bytes(subprocess.check_output(diff))
        figures = json.dumps(measure(workspace), indent=2)
        (folder / "figures.json").write_text(figures + "\n")
        print(figures)


if __name__ == "__main__":
    main()
