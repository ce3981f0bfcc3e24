"""What a confined program may reach and use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rsi.runs.landlock import Grant
from rsi.runs.limits import MB, rlimits
from rsi.runs.program import Program
from rsi.runs.seccomp import Network
from rsi.settings.solver import SolverSettings

SPARE_CONNECTIONS = 16


@dataclass(frozen=True)
class Confinement:
    abi: int
    grants: Sequence[Grant]
    writable: Sequence[Path]
    """The first is the working folder."""
    env: Mapping[str, str]
    network: Network = "none"
    gateway: int | None = None
    connections: int = 0
    """To the gateway, in one run. Each takes a thread and a descriptor of the loop's."""
    rlimits: Mapping[int, int] = field(default_factory=dict)
    output_bytes: int | None = None
    """None for an agent, whose use of the machine is not metered."""


def solver_confinement(
    settings: SolverSettings,
    program: Program,
    abi: int,
    folder: Path,
    writable: Sequence[Path],
    gateway: int | None = None,
) -> Confinement:
    return Confinement(
        abi,
        program.grants,
        writable,
        env=_environment(folder, program),
        network="gateway" if gateway else "none",
        gateway=gateway,
        connections=2 * settings.calls_per_run + SPARE_CONNECTIONS,
        rlimits=rlimits(settings),
        output_bytes=int(settings.output_mb * MB),
    )


def _environment(folder: Path, program: Program) -> dict[str, str]:
    return {
        "PATH": program.search_path,
        "HOME": str(folder / "scratch"),
        "TMPDIR": str(folder / "scratch"),
        "LANG": "C.UTF-8",
        "PYTHONPATH": str(folder / "lib"),
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
        **{f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")},
    }
