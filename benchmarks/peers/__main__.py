"""Plays the trials that the results file lacks, and prints its tables.

All of them take about half an hour of CPU.
"""

import argparse
from pathlib import Path

from benchmarks.peers import stages, tables
from benchmarks.peers.book import Book
from benchmarks.peers.problems import PROBLEMS
from benchmarks.peers.processes import CHECKOUT
from benchmarks.peers.tools import TOOLS

PARTS = [*PROBLEMS, "overhead"]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--results", type=Path, default=CHECKOUT / "results" / "peers.json")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--afresh", action="store_true", help="play these tools' parts again")
    parser.add_argument("--keep", type=Path, help="a new folder for each trial's logs and ledger")
    options = parser.parse_args()
    book = Book(options.results, options.keep)
    for part in options.parts:
        for tool in options.tools:
            if options.afresh:
                book.forget(tool=tool, problem=part)
            if part == "overhead":
                stages.measure_overhead(book, tool)
            else:
                stages.measure(book, part, tool)
        table = tables.overhead(book) if part == "overhead" else tables.gains(book, part)
        print(f"\n## {part}\n\n{table}", flush=True)


if __name__ == "__main__":
    main()
