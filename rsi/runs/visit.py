"""What a run needs from a model gateway."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol


class Visit(Protocol):
    """One run's dealings with the gateway. `usd` and `trace` are final once it has left."""

    @property
    def env(self) -> Mapping[str, str]:
        """Where the gateway is, for this run alone."""

    @property
    def waited_s(self) -> float:
        """Time so far with a call in flight, which is the provider's and not the solver's."""

    @property
    def usd(self) -> float: ...

    @property
    def trace(self) -> str: ...

    def check(self) -> None:
        """Raises if the run is void: something not of its making cost it a reply."""


class Host(Protocol):
    @property
    def port(self) -> int:
        """The one port on 127.0.0.1 that solvers may reach."""

    def admit(self) -> AbstractContextManager[Visit]:
        """Leaving waits for the run's calls in flight, and checks it."""
