"""Ready-made starts for a workspace: a built-in suite and a solver for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources

from rsi.trees.tree import File, Tree


def starting_solver(name: str) -> Tree:
    with resources.as_file(resources.files("rsi.solvers") / name) as folder:
        return Tree.read(folder)


@dataclass(frozen=True)
class Template:
    """The solver is the folder of solvers/ that is named after the suite."""

    suite: str
    yardstick_name: str
    yardstick_formulas: Mapping[str, str]
    entry: str = "solve.py:solve"

    def solver(self) -> Tree:
        return starting_solver(self.suite)

    @property
    def yardstick(self) -> tuple[str, Tree]:
        """A textbook heuristic to show beside any result, and its name."""
        return self.yardstick_name, self.with_formulas(self.yardstick_formulas)

    def with_formulas(self, formulas: Mapping[str, str]) -> Tree:
        """The solver, with these expressions in the regions of these names."""
        solver, path = self.solver(), self.entry.partition(":")[0]
        source = solver[path].data.decode()
        for region, expression in formulas.items():
            before, opening, after = re.split(rf"(rsi:begin {region}\s+return ).*", source)
            source = before + opening + expression + after
        return solver.changed({path: File(source.encode())})


TEMPLATES: Mapping[str, Template] = {
    template.suite: template
    for template in (
        Template(
            "van-dispatch",
            "nearest neighbour",
            {"start_priority": "-distance_from_depot", "next_stop_cost": "distance_from_van"},
        ),
        Template("bin-packing", "Best Fit", {"bin_priority": "item_size - room_left"}),
        Template(
            "changeover",
            "greedy links on centred costs",
            {"link_cost": "cost - mean_out - mean_in"},
        ),
        Template("facility-location", "greedy add", {"site_priority": "saving - opening_cost"}),
        Template("floor-plan", "most connected first", {"department_priority": "flow_to_placed"}),
        Template(
            "job-shop", "most work remaining", {"operation_priority": "work_left - 1e6 * idle_time"}
        ),
        Template(
            "log-dictionary",
            "largest saving first",
            {"phrase_priority": "uses * (length - 2) - length"},
        ),
        Template("max-cut", "clearest choice first", {"node_priority": "weight_cut - weight_lost"}),
        Template(
            "portfolio", "best value for the budgets", {"project_priority": "value / mean_share"}
        ),
        Template(
            "register-spill",
            "spill cost over degree",
            {"variable_priority": "spill_cost / conflicts"},
        ),
        Template("set-cover", "Chvátal's greedy method", {"set_priority": "newly_covered / cost"}),
        Template("tour", "farthest insertion", {"city_priority": "distance_to_tour"}),
        Template("planning", "fewest unmet goals", {"state_priority": "-goals_unmet"}),
    )
}
