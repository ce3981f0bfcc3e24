"""The rows as Markdown tables. Every interval is at 95%."""

from statistics import fmean

import numpy as np
from scipy import stats

NAMES = {"rsi": "rsi", "openevolve": "OpenEvolve", "gepa": "GEPA"}


def mean_with_interval(values):
    return f"{fmean(values):+.3f} ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.3f}"


def false_share(rows):
    false, keeps = (sum(row[key] for row in rows) for key in ("false_keeps", "keeps"))
    if not keeps:
        return "0 of 0"
    low, high = stats.binomtest(false, keeps).proportion_ci()
    return f"{false} of {keeps} ({low:.0%} to {high:.0%})"


def gains(book, problem):
    cells = {
        f"{name}, {stage}": rows
        for tool, name in NAMES.items()
        for stage in ("defaults", "best")
        if len(rows := book.find(stage=stage, problem=problem, tool=tool)) > 1
    }
    return _table([{"tool": label} | _gains_line(rows) for label, rows in cells.items()])


def _gains_line(rows):
    def column(key):
        return np.array([row[key] for row in rows])

    line = {
        "trials": len(rows),
        "true gain": mean_with_interval(column("true")),
        "claimed": f"{column('claimed').mean():+.3f}",
        "claimed less true": mean_with_interval(column("claimed") - column("true")),
    }
    if rows[0]["false_keeps"] is not None:
        line["false keeps"] = false_share(rows)
    return line | {key: f"{column(key).mean():,.0f}" for key in ("runs", "proposals")}


def fit_cpu(rows):
    """Seconds to start, for a run and for a proposal, and the half-widths of their intervals."""
    counts = np.array([[1, row["runs"], row["proposals"]] for row in rows])
    costs, [squares], *_ = np.linalg.lstsq(counts, [row["cpu_s"] for row in rows])
    freedom = len(rows) - len(costs)
    errors = np.sqrt(squares / freedom * np.linalg.inv(counts.T @ counts).diagonal())
    return costs, stats.t.ppf(0.975, freedom) * errors


def overhead(book):
    lines = []
    for tool, name in NAMES.items():
        if len(rows := book.find(stage="overhead", tool=tool)) > 3:
            start, run, proposal = zip(*fit_cpu(rows), strict=True)
            line = {
                "tool": name,
                "to start, s": "{:.2f} ± {:.2f}".format(*start),
                "a run, ms": "{:.2f} ± {:.2f}".format(*np.multiply(run, 1000)),
                "a proposal, ms": "{:.1f} ± {:.1f}".format(*np.multiply(proposal, 1000)),
                "peak memory, MB": max(row["memory_mb"] for row in rows),
            }
            lines.append(line)
    return _table(lines)


def _table(lines):
    if not lines:
        return "No trials yet."
    rows = [list(lines[0]), ["---"] * len(lines[0]), *(line.values() for line in lines)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
