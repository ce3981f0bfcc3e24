"""Answers that are kept to be drawn: one practice instance, solved by v0 and by a later solver."""

from typing import Any, Literal

from pydantic import ValidationError

from rsi.store.files import write_atomically
from rsi.store.record import Entry
from rsi.store.workspace import Workspace

Subject = Literal[
    "bin_packing",
    "changeover",
    "facility_location",
    "floor_plan",
    "job_shop",
    "max_cut",
    "tour",
    "van_dispatch",
]
"""The built-in tasks that have a natural picture, by their modules."""


class Solution(Entry):
    tag: str
    answer: Any  # None if the run failed, or its answer was invalid
    objective: float | None


class Scene(Entry):
    task: str
    subject: Subject
    instance: dict[str, Any]
    solutions: tuple[Solution, ...]


class Pictures(Entry):
    tree: str = ""  # the later solver's
    conditions: str = ""
    scenes: tuple[Scene, ...] = ()


def read_pictures(workspace: Workspace) -> Pictures:
    """They can always be taken again, so a file that is missing or damaged holds none."""
    try:
        return Pictures.model_validate_json((workspace.private / "pictures.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return Pictures()


def write_pictures(workspace: Workspace, pictures: Pictures) -> None:
    write_atomically(workspace.private / "pictures.json", pictures.model_dump_json())
