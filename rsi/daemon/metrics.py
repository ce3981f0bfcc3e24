"""The Prometheus text file, for node_exporter's textfile collector."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from rsi.report.health import read_health
from rsi.store.duty import Duty
from rsi.store.files import replacing
from rsi.store.flags import Flag, Flags
from rsi.store.ledger import Ledger
from rsi.store.record import RoundOutcome
from rsi.store.workspace import Workspace


def write_metrics(workspace: Workspace, duty: Duty, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(generate_latest(_Collector(workspace, duty)))
        draft.chmod(0o644)  # the exporter is another user


@dataclass(frozen=True)
class _Collector:
    workspace: Workspace
    duty: Duty

    def collect(self) -> Iterator[Metric]:
        with Ledger(self.workspace) as ledger, ledger.database.transaction():
            # Not the whole record, which grows with every round.
            health, incumbent = read_health(self.workspace, ledger), ledger.generations.incumbent()
            last, usd = ledger.rounds.last(), ledger.calls.usd_since()
            total = ledger.generations.total_gain(incumbent.tag) if incumbent.parent else None
            outcomes = ledger.rounds.outcomes()
        duty = self.duty
        gauges = {
            "healthy": (
                "1 if `rsi status --check` passed when this file was written.",
                not health.problems,
            ),
            "generation": ("The incumbent's number.", incumbent.number),
            "total_gain": ("The incumbent's gain over v0.", total),
            "round_running": ("1 while the daemon plays a round.", duty.started is not None),
            "failures_in_a_row": ("Failed attempts since the last round.", duty.failures),
            "next_round_timestamp_seconds": (
                "When the next round is due, or was due if it is under way.",
                duty.due.timestamp() if duty.due else None,
            ),
            "last_round_timestamp_seconds": (
                "When the last finished round began.",
                last.started.timestamp() if last else None,
            ),
            "last_round_seconds": ("How long it worked.", last.seconds if last else None),
        }
        place = str(self.workspace.root).encode(errors="replace").decode()
        for name, (meaning, value) in gauges.items():
            if value is not None:
                gauge = GaugeMetricFamily(f"rsi_{name}", meaning, labels=["workspace"])
                gauge.add_metric([place], value)
                yield gauge
        spent = CounterMetricFamily("rsi_spent_usd", "Dollars booked.", labels=["workspace"])
        spent.add_metric([place], usd)
        rounds = CounterMetricFamily("rsi_rounds", "Rounds ended.", labels=["workspace", "outcome"])
        for outcome in get_args(RoundOutcome):
            rounds.add_metric([place, outcome], outcomes.get(outcome, 0))
        flags = GaugeMetricFamily("rsi_flag", "1 if it is on.", labels=["workspace", "flag"])
        for flag in Flag:
            flags.add_metric([place, flag], flag in Flags(self.workspace))
        yield from (spent, rounds, flags)
