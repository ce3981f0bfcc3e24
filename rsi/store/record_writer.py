"""Writes generations.json. Entries that cannot have changed are copied from the last version."""

import hashlib
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rsi.store.files import replacing
from rsi.store.ledger import Ledger
from rsi.store.record import Entry, Generation, Round

_NOTE = "published"
_CHUNK = 2**20
_DEFINITIONS = ("store/record.py", "stats/verdict.py")


class _Span(NamedTuple):
    """The bytes of a list's entries in the file, and the number of the first that they lack."""

    start: int = 0
    end: int = 0
    upto: int = 0


class _Layout(NamedTuple):
    stamp: str = ""  # of the file, so that any other hand on it is noticed
    contents: str = ""
    rescore: int = 0  # the latest
    generations: _Span = _Span()  # all but the incumbent, whose readings still grow
    rounds: _Span = _Span()


def write_record(ledger: Ledger, path: Path) -> None:
    """The same bytes as `ledger.record()` would give, and none if the file has them already."""
    old = _Layout(*ledger.database.note(_NOTE) or ())
    if old.stamp != _stamp(path):
        old = _Layout()
    generations, rounds = _Span(*old.generations), _Span(*old.rounds)
    latest = ledger.record(last_rounds=1)
    rescore, rescored = ledger.generations.rescored_since(old.rescore)
    contents = hashlib.sha256(latest.model_dump_json().encode()).hexdigest()
    if (contents, rescore) == (old.contents, old.rescore):
        return
    if any(number < generations.upto for number in rescored):
        generations = _Span()
    head = latest.model_dump_json(indent=1, exclude={"generations", "rounds"}).removesuffix("\n}")
    incumbent = latest.generations[-1]
    with replacing(path) as draft, draft.open("wb") as new:
        new.write(f'{head},\n "generations": ['.encode())
        past = ledger.generations.measured(generations.upto, incumbent.number - 1)
        generations = _extend(new, path, generations, past)
        new.write(_item(incumbent, first=not generations.upto) + b'\n ],\n "rounds": [')
        rounds = _extend(new, path, rounds, ledger.rounds.since(rounds.upto - 1))
        new.write(b"\n ]\n}\n" if rounds.upto else b"]\n}\n")
    ledger.database.set_note(_NOTE, _Layout(_stamp(path), contents, rescore, generations, rounds))


def _extend(new: BinaryIO, old: Path, span: _Span, entries: Iterable[Generation | Round]) -> _Span:
    start, upto = new.tell(), span.upto
    if upto:
        with old.open("rb") as source:
            source.seek(span.start)
            for left in range(span.end - span.start, 0, -_CHUNK):
                new.write(source.read(min(left, _CHUNK)))
    for entry in entries:
        new.write(_item(entry, first=not upto))
        upto = entry.number + 1
    return _Span(start, new.tell(), upto)


def _item(entry: Entry, first: bool) -> bytes:
    text = "\n" + entry.model_dump_json(indent=1)
    return ("," * (not first) + text.replace("\n", "\n  ")).encode()


def _stamp(path: Path) -> str:
    """It covers the code that defines the entries, since an upgrade may give them other fields."""
    if not path.exists():
        return "missing"
    code = (files("rsi").joinpath(name).read_bytes() for name in _DEFINITIONS)
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {hashlib.sha256(b''.join(code)).hexdigest()}"
