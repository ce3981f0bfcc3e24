"""CPU time, wall time and peak memory of every command and library call.

    python -m benchmarks.breadth [SHAPE...] [--only REGEX] [--keep DIR] [--output FILE]

Pasts are simulated and the proposer is scripted. It exits with 1 if a command fails or a target is
missed.
"""

import argparse
import json
import math
import re
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks.breadth import library
from benchmarks.breadth.commands import Figures, Tour, measure
from benchmarks.breadth.workspaces import SHAPES

TARGET_S = {"--help": 0.2, "status": 0.5, "digest": 0.5, "report": 10}
DIGEST_ROUNDS = 1_000  # its target holds up to here, since it reads the whole record
PAGE_MB = 5
LOOP_MB = 200
LOOP = ("run", "submit", "daemon")


def library_calls(tasks, folder, wanted):
    for call in library.CALLS:
        if re.search(wanted, name := f"rsi.{call}"):
            found = measure([sys.executable, library.__file__, call, tasks], folder)
            yield name, Figures(**found if found["status"] else json.loads(found["said"]))


def shortfall(shape, name, figures):
    if figures.status:
        return f"FAILED: {figures.said}"
    if ("keep" in name or name == "submit") and not figures.keeps:
        return f"NO KEEP: {figures.said}"
    exempt = name == "digest" and shape.rounds > DIGEST_ROUNDS
    if figures.wall_s > TARGET_S.get(name, math.inf) and not exempt:
        return f"OVER {TARGET_S[name]} s"
    if figures.page_mb > PAGE_MB:
        return f"PAGE OVER {PAGE_MB} MB"
    return f"OVER {LOOP_MB} MB" if name.startswith(LOOP) and figures.mb > LOOP_MB else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--only", default="", help="the commands whose names match")
    parser.add_argument("--keep", type=Path, help="a folder in which to reuse the workspaces")
    parser.add_argument("--output", type=Path, help="a JSON file to add the figures to")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"there is no shape {min(unknown)}; choose from {', '.join(SHAPES)}")
    results, missed = {}, False
    with tempfile.TemporaryDirectory() as scratch:
        for key in options.shapes or SHAPES:
            shape, folder = SHAPES[key], (options.keep or Path(scratch)).resolve() / key
            steps = [Tour(shape, folder, options.only)]
            if key in ("small", "tasks"):
                steps.append(library_calls(shape.tasks, folder, options.only))
            print(f"{shape.title:30}  CPU s wall s     MB    runs")
            for name, found in (step for some in steps for step in some):
                missed |= bool(fault := shortfall(shape, name, found))
                print(
                    f"  {name:29}{found.cpu_s:6.2f} {found.wall_s:6.2f} {found.mb:6.0f} "
                    f"{found.runs or '':7}  {fault}",
                    flush=True,
                )
                kept = {k: round(v, 3) for k, v in asdict(found).items() if v and k != "said"}
                results.setdefault(shape.title, {})[name] = kept
    if path := options.output:
        earlier = json.loads(path.read_text()) if path.exists() else {}
        merged = {title: earlier.get(title, {}) | each for title, each in results.items()}
        path.write_text(json.dumps(earlier | merged, indent=1) + "\n")
    sys.exit(missed)


if __name__ == "__main__":
    main()
