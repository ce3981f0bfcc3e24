"""results/generations.json as its readers meet it."""

from pathlib import Path

from pydantic import ValidationError

from rsi.errors import RsiError
from rsi.store.record import Record

_MEND = "`rsi run` writes it anew from the ledger"


def read_record(path: Path) -> Record:
    try:
        return Record.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise RsiError(f"{path} is missing; {_MEND}") from None
    except UnicodeDecodeError:
        raise RsiError(f"{path} is not UTF-8 text; {_MEND}") from None
    except ValidationError as faults:
        fault = faults.errors()[0]
        if fault["loc"] == ("format",):
            raise RsiError(f"{path} has a format that this rsi cannot read; upgrade rsi") from None
        place = ".".join(map(str, fault["loc"]))
        raise RsiError(f"{path} is damaged ({place or 'JSON'}: {fault['msg']}); {_MEND}") from None
