"""register-spill instances from DIMACS colouring and JSON files."""

from collections import Counter
from typing import Any

from rsi.tasks.builtin.register_spill import objective
from rsi.tasks.faults import Malformed
from rsi.tasks.formats.fields import Amount, Count, Fields, Many, Pair, Some, check_edges
from rsi.tasks.formats.format import Format
from rsi.tasks.formats.words import AMOUNTS, COUNTS, Words


class _RegisterSpill(Fields):
    registers: Count
    register_cost: Amount
    spill_costs: Some[Amount]
    conflicts: Many[Pair[Amount]]

    def check(self) -> None:
        check_edges("conflicts", self.conflicts, len(self.spill_costs))


def parse_dimacs(text: str) -> list[dict[str, Any]]:
    """A graph to colour. No spill is needed or pays, so the cost is the number of colours."""
    words = Words(text, "a DIMACS .col file", comment="c")
    for keywords in (["p"], ["edge", "edges", "col"]):
        words.keyword("'p edge VERTICES EDGES'", *keywords)
    vertices = range(1, words.integer("the number of vertices", COUNTS) + 1)
    stated, edges = words.integer("the number of edges", AMOUNTS), []
    while words.more():
        words.keyword("an edge, like 'e 1 2',", "e")
        edges.append(tuple(sorted(words.integer("a vertex", vertices) - 1 for _ in range(2))))
    if len(edges) != stated:
        raise Malformed(f"it lists {len(edges)} edges, not {stated}; correct them or the 'p' line")
    conflicts = [list(edge) for edge in dict.fromkeys(edges)]  # some files give both directions
    degrees = Counter(vertex for edge in conflicts for vertex in edge)
    registers = max(degrees.values(), default=0) + 1
    costs = {"register_cost": 1, "spill_costs": [registers + 1] * len(vertices)}
    return [{"registers": registers, "conflicts": conflicts, **costs}]


FORMAT = Format(_RegisterSpill.to_instance, objective, parse_dimacs)
