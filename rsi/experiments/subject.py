"""A model as one unit meets it: whatever it has said before is replayed, and not paid for again."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict, dataclass

from pydantic import TypeAdapter

from rsi.errors import OutOfMoney, RsiError
from rsi.models.chat import BadReply, Flaw, Model, NoTools, ProviderError, Reply, Request
from rsi.store.database import storable
from rsi.store.experiments import Series


@dataclass
class Halted(Exception):
    """Carries an outage or a cap past code that would carry on without the model.

    The loop's distilling turn does, and here that would pass for a model that wrote no lesson.
    """

    cause: RsiError


@dataclass(frozen=True)
class _Said:
    """With neither a reply nor a flaw, the server took no tools."""

    reply: Reply | None = None
    flaw: Flaw | None = None
    detail: str = ""


class Subject:
    def __init__(self, model: Model, series: Series, unit: str) -> None:
        self.name = model.name
        self.heard: list[Request] = []  # those that the model took in, whatever it made of them
        self._model, self._series, self._unit = model, series, unit
        self._asked: Counter[str] = Counter()

    def complete(self, request: Request) -> Reply:
        digest = hashlib.sha256(ascii(request).encode()).hexdigest()
        self._asked[digest] += 1
        key = f"{self._unit} {digest} {self._asked[digest]}"
        if (stored := self._series.reply(key)) is None:
            self._series.add_reply(key, stored := _written(self._ask(request)))
        # Read back even when new, so that a replay cannot differ from the first time.
        said = _SAID.validate_json(stored)
        if said.reply or said.flaw not in (None, "too-long"):
            self.heard.append(request)
        if said.reply:
            return said.reply
        raise BadReply(said.flaw, said.detail) if said.flaw else NoTools(said.detail)

    def _ask(self, request: Request) -> _Said:
        try:
            return _Said(self._model.complete(request))
        except BadReply as error:
            return _Said(flaw=error.kind, detail=error.detail)
        except NoTools as error:
            return _Said(detail=str(error))
        except (ProviderError, OutOfMoney) as error:
            raise Halted(error) from error


_SAID = TypeAdapter(_Said)


def _written(said: _Said) -> str:
    return storable(json.dumps(asdict(said), ensure_ascii=False))
