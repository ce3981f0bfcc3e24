"""The instances of the built-in tasks that read no format but JSON."""

from collections.abc import Mapping

from rsi.tasks.faults import Malformed
from rsi.tasks.formats.fields import (
    Amount,
    Count,
    Fields,
    Integer,
    Many,
    Matrix,
    Pair,
    Positive,
    Some,
    Triple,
    check_edges,
    check_shape,
    check_symmetric,
)


class _Bookings(Fields):
    requests: Some[Triple[Amount]]

    def check(self) -> None:
        for place, (start, end, _) in enumerate(self.requests):
            if start >= end:
                raise Malformed(f"requests.{place} ends at {end}; make it end after its start")


class _DueDates(Fields):
    jobs: Some[Triple[Amount]]


class _FacilityLocation(Fields):
    opening_costs: Some[Amount]
    service_costs: Matrix

    def check(self) -> None:
        sites, customers = len(self.opening_costs), len(self.service_costs[0])
        check_shape("service_costs", self.service_costs, sites, customers)


class _FloorPlan(Fields):
    flows: Matrix
    distances: Matrix

    def check(self) -> None:
        check_symmetric("flows", self.flows)
        check_shape("distances", self.distances, len(self.flows), len(self.flows))
        check_symmetric("distances", self.distances)


class _FlowShop(Fields):
    durations: Matrix

    def check(self) -> None:
        check_shape("durations", self.durations, len(self.durations), len(self.durations[0]))


class _IndependentSet(Fields):
    weights: Some[Positive]
    edges: Many[Pair[Amount]]

    def check(self) -> None:
        check_edges("edges", self.edges, len(self.weights))


class _Knapsack(Fields):
    capacity: Amount
    items: Some[Pair[Positive]]


class _LoadBalance(Fields):
    machines: Count
    durations: Some[Positive]


class _LogDictionary(Fields):
    lines: Some[str]
    max_phrases: Count

    def check(self) -> None:
        for place, line in enumerate(self.lines):
            if "\n" in line:
                raise Malformed(f"lines.{place} holds a line break; give each line without one")


class _MaxCut(Fields):
    nodes: Count
    edges: Many[Triple[Integer]]

    def check(self) -> None:
        check_edges("edges", self.edges, self.nodes)


class _Portfolio(Fields):
    budgets: Some[Positive]
    values: Some[Positive]
    needs: Matrix

    def check(self) -> None:
        check_shape("needs", self.needs, len(self.values), len(self.budgets))


FIELDS: Mapping[str, type[Fields]] = {
    "bookings": _Bookings,
    "due_dates": _DueDates,
    "facility_location": _FacilityLocation,
    "floor_plan": _FloorPlan,
    "flow_shop": _FlowShop,
    "independent_set": _IndependentSet,
    "knapsack": _Knapsack,
    "load_balance": _LoadBalance,
    "log_dictionary": _LogDictionary,
    "max_cut": _MaxCut,
    "portfolio": _Portfolio,
}
