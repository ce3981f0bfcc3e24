"""Small corpora in which an answer lies at the end of a chain of five records.

Each record names the next, and no ID can be guessed, so a task takes five reads and an answer.
Where there are dead ends, each kind of record is current in one folder of four. Which one is
the same throughout a corpus, and is all that one task can teach about the next.
"""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

DeadEnd = Literal["missing", "stale", "decoy"]
"""A wrong folder has no such file, a copy marked as old, or one that misleads for a step."""

_FOLDERS = ("north", "south", "east", "west")
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


@dataclass(frozen=True)
class Family:
    chain: str  # five kinds of record, and then what is asked for
    dead_end: DeadEnd | None = None


FAMILIES = {
    "orders": Family("order customer branch region manager extension", "missing"),
    "parcels": Family("parcel van depot carrier insurer policy", "missing"),
    "incidents": Family("incident service host rack room keycode", "stale"),
    "loans": Family("loan book publisher printer mill licence", "stale"),
    "samples": Family("sample batch reagent supplier warehouse permit", "decoy"),
    "flights": Family("flight aircraft engine workshop inspector badge", "decoy"),
    "invoices": Family("invoice contract project sponsor bank account"),
    "recipes": Family("recipe sauce spice farm cooperative certificate"),
    "tickets": Family("ticket concert venue owner agency registration"),
}


@dataclass(frozen=True)
class Errand:
    question: str
    answer: str

    def accepts(self, given: str | None) -> bool:
        return given is not None and given.strip(" \n\"'`.").upper() == self.answer


@dataclass(frozen=True)
class Corpus:
    files: Mapping[str, str]
    first: Errand
    second: Errand


def generate(name: str, seed: int) -> Corpus:
    family, rng = FAMILIES[name], random.Random(f"{name} {seed}")
    kinds, ids = family.chain.split(), _ids(rng)
    folders = _FOLDERS if family.dead_end else ("records",)
    homes = {kind: rng.choice(folders) for kind in kinds}
    files: dict[str, str] = {}

    def errand() -> Errand:
        chain = [(kind, next(ids)) for kind in kinds]
        for (kind, own), (following, target) in pairwise(chain):
            says = f"{kind} {own}: its {following} is"
            for folder in folders:
                path = f"{folder}/{own}"
                if folder == homes[kind]:
                    files[path] = f"{says} {target}"
                elif family.dead_end == "stale":
                    files[path] = f"{kind} {own}: this copy is out of date; try another folder"
                elif family.dead_end == "decoy" and following != kinds[-1]:
                    files[path] = f"{says} {(decoy := next(ids))}"
                    closed = f"{following} {decoy} is closed: {own} in {folder} is out of date"
                    files.update({f"{each}/{decoy}": closed for each in folders})
        question = (
            f"Start at {kinds[0]} {chain[0][1]}, and follow the records "
            f"({', '.join(kinds[:-1])}). What is the {kinds[-2]}'s {kinds[-1]}? "
            f"Folders: {', '.join(folders)}."
        )
        return Errand(question, chain[-1][1])

    return Corpus(files, errand(), errand())


def _ids(rng: random.Random) -> Iterator[str]:
    for number in rng.sample(range(100, 1000), 100):
        yield f"{rng.choice(_LETTERS)}{number}"
