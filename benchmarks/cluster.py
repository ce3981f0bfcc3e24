"""Throughput on a real Dask cluster on 127.0.0.1, with a solver that waits 1 s.

    python -m benchmarks.cluster

Each figure is of a whole command, start-up included. One slot's rate is taken over fewer runs.
"""

import tempfile

from benchmarks.loop import timed, workspace
from tests.cluster.dask_cluster import DaskCluster

WORKERS, THREADS = 4, 8


def rate(table: dict, slots: int, *command: object, run_s: float = 1) -> float:
    with workspace(run_s=run_s) as toy:
        toy.configure(cluster=table, solver={"workers": slots})
        seconds, _, mb = timed(toy, *command)
        made = toy.count("runs")
    print(
        f"rsi {command[0]}, {slots} slots: {made} runs, {made / seconds:.2f} a second, {mb:.0f} MB"
    )
    return made / seconds


def main() -> None:
    slots = WORKERS * THREADS
    with tempfile.TemporaryDirectory() as folder, DaskCluster(folder) as cluster:
        cluster.add_workers(*[{}] * WORKERS, threads=THREADS)
        one = rate(cluster.table, 1, "rescore", "v0", "--runs", 60)
        scoring = rate(cluster.table, slots, "rescore", "v0", "--runs", 60 * slots)
        round = rate(cluster.table, slots, "run")
        print(
            f"{slots} slots against one: {scoring / one:.1f}x scoring, {round / one:.1f}x a round"
        )
        print("With a solver that does not wait:")
        rate(cluster.table, slots, "rescore", "v0", "--runs", 2000, run_s=0)


if __name__ == "__main__":
    main()
